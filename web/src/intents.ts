// What the user can do, as changes to the wish and to the browser's history.
import { addressOf, readAddress } from "./address";
import { produce } from "./downloads";
import type { Sample, Value } from "./protocol";
import { sampleContent, samplePreview } from "./samples";
import { charts, panel, type Shown, show, shown, stale, unreadable, want, wish } from "./store";
import { NOTHING, READING, type Source, source, type Wish } from "./wish";

// Back returns to a file without the file being stored: only this tab's memory holds it.
const REMEMBERED = 50;
const visited = new Map<number, Wish>();

const isRule = (file: Source) => /\.(rule|sqz)$/i.test(file.name);

/** Changes to one setting in a row are one step of the history. */
export function go(next: Wish) {
  const last = visited.get(history.state);
  const again = next.touched && next.touched === last?.touched && next.files === last.files;
  if (next.files !== wish.value.files) scrollTo(0, 0);
  want(next);
  const step = again ? history.state : Math.random();
  visited.set(step, next);
  for (const old of [...visited.keys()].slice(0, -REMEMBERED)) visited.delete(old);
  history[again ? "replaceState" : "pushState"](step, "", addressOf(next));
}

export const startAgain = () => go(NOTHING);

/** A fresh start, except that a new table meets the rule that is open, and a new rule the table. */
export function openFiles(added: Source[]) {
  if (added.length === 0) return;
  const { files, sample } = wish.value;
  const rules = added.filter(isRule).length;
  const from = stale.value ? null : shown.value;
  if (from?.result.sequel?.sameJob && files.some(isRule) && rules === 0) {
    return follow(from, added, from.result.sequel.resumed);
  }
  const partners = files.filter((file) => isRule(file) === (rules === 0) && !unreadable.has(file));
  const alone = rules > 0 && (rules < added.length || sample !== undefined);
  go({ ...NOTHING, files: alone ? added : [...partners.slice(-1), ...added] });
}

/** Gives new tables to a result's rule, or to the state that it ended in. */
export function follow(from: Shown, tables: Source[], withRule = from.result.sequel?.withRule) {
  const { sequel, outputs, job } = from.result;
  if (!sequel) return;
  const at = (positions: number[]) => from.wish.files.filter((_, n) => positions.includes(n));
  const files = at(sequel.before);
  const rule = outputs.find((output) => output.key === "rule");
  if (rule && withRule) {
    const content = produce(from, rule);
    files.push(source(rule.filename, () => content));
  }
  const kept = sequel.sameJob ? { job, settings: from.wish.settings } : NOTHING;
  go({ ...kept, files: [...files, ...tables, ...at(sequel.after)] });
}

function setFiles(files: Source[], job = wish.value.job) {
  go({ files, job, settings: wish.value.settings });
}

export const addFiles = (added: Source[]) => setFiles([...wish.value.files, ...added]);

/** Removing a file that gave no result returns to the result that it was to replace. */
export function removeFile(file: Source) {
  const rest = wish.value.files.filter((other) => other !== file);
  const earlier = shown.value?.wish;
  if (rest.length > 0) setFiles(rest);
  else if (earlier && !earlier.files.includes(file)) go(earlier);
  else startAgain();
}

/** The two files trade places, and so roles. */
export function swapFiles(one: Source, other: Source) {
  const swapped = (file: Source) => (file === one ? other : file === other ? one : file);
  setFiles(wish.value.files.map(swapped), panel.value?.job || null);
}

export function openSample(sample: Sample) {
  go(sampleWish({ sample, job: sample.job, settings: { [sample.job]: sample.settings } }));
}

export function chooseJob(job: string) {
  go({ ...wish.value, job, touched: undefined });
}

/** A question is about a setting, or about the job itself. */
export function answer(setting: string, value: Value) {
  if (setting === "job") chooseJob(String(value));
  else set(setting, value);
}

/** With no value, the setting goes back to its default. A moving slider leaves the history alone. */
export function set(key: string, value: Value | undefined, settled = true) {
  const { settings } = wish.value;
  const control = panel.value?.controls.find((each) => each.key === key);
  const scope = control?.reading ? READING : (panel.value?.job ?? READING);
  const chosen = { ...settings[scope] };
  if (value === undefined) delete chosen[key];
  else chosen[key] = value;
  const changed = { ...settings, [scope]: chosen };
  (settled ? go : want)({ ...wish.value, settings: changed, touched: key });
}

export function resetSettings() {
  const { sample } = wish.value;
  const settings = sample ? { [sample.job]: sample.settings } : {};
  go({ ...wish.value, settings, touched: undefined });
}

export function followAddress() {
  const address = readAddress();
  want(visited.get(history.state) ?? (address ? sampleWish(address) : NOTHING));
}

function sampleWish(view: Omit<Wish, "files"> & { sample: Sample }): Wish {
  const { sample } = view;
  const files = sample.files.map((name) => source(name, () => sampleContent(name)));
  const asked = { ...view, files };
  if (addressOf(asked) === `#sample=${sample.key}`) {
    samplePreview(sample).then(
      (preview) => {
        if (wish.value !== asked || shown.value?.wish === asked) return;
        show(asked, preview.reply);
        charts.value = preview.charts;
      },
      () => {}, // The real run follows, and reports any trouble.
    );
  }
  return asked;
}
