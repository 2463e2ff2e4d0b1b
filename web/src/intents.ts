// What the user can do, as changes to the wish and to the browser's history.
import { addressOf, readAddress } from "./address";
import type { Sample, Value } from "./protocol";
import { sampleContent, samplePreview } from "./samples";
import {
  answered,
  charts,
  NOTHING,
  result,
  type Source,
  show,
  type Wish,
  want,
  wish,
} from "./store";

// Back returns to a file without the file being stored: only this tab's memory holds it.
const REMEMBERED = 50;
const visited = new Map<number, Wish>();
let nextId = 0;

function source(name: string, content: Source["content"]): Source {
  return { id: nextId++, name, content };
}

const isRule = (file: Source) => /\.(rule|sqz)$/i.test(file.name);
export const fromFile = (file: File) => source(file.name, async () => file);

function go(next: Wish) {
  want(next);
  const step = Math.random();
  visited.set(step, next);
  for (const old of [...visited.keys()].slice(0, -REMEMBERED)) visited.delete(old);
  history.pushState(step, "", addressOf(next));
}

/** A new table meets the rule that is open, and a new rule the table. */
export function openFiles(added: Source[]) {
  if (added.length === 0) return;
  const { files, job, settings, sample } = wish.value;
  if (files.length === 0) return go({ files: added, job, settings });
  const rules = added.filter(isRule).length;
  const partners = files.filter((file) => isRule(file) === (rules === 0));
  const alone = rules > 0 && (rules < added.length || sample !== undefined);
  go({ ...NOTHING, files: alone ? added : [...partners.slice(-1), ...added] });
}

export function setFiles(files: Source[]) {
  go({ ...NOTHING, files });
}

export function openSample(sample: Sample) {
  go(sampleWish(sample, sample.job, sample.settings));
  scrollTo(0, 0);
}

export function chooseJob(job: string) {
  go({ ...wish.value, job, settings: {} });
}

/** A question is about a setting, or about the job itself. */
export function answer(setting: string, value: Value) {
  if (setting === "job") chooseJob(String(value));
  else set(setting, value);
}

/** While a slider is still moving, the history is left alone. */
export function set(key: string, value: Value, settled = true) {
  const { job, settings } = wish.value;
  const next = {
    ...wish.value,
    job: job ?? answered.value?.reply.job ?? null,
    settings: { ...settings, [key]: value },
  };
  (settled ? go : want)(next);
}

export function followAddress() {
  const { sample, job, settings } = readAddress();
  const fresh = () => (sample ? sampleWish(sample, job, settings) : { files: [], job, settings });
  want(visited.get(history.state) ?? fresh());
}

function sampleWish(sample: Sample, job: Wish["job"], settings: Wish["settings"]): Wish {
  const files = sample.files.map((name) => source(name, () => sampleContent(name)));
  const asked = { sample, job, settings, files };
  const asBuilt =
    job === sample.job && JSON.stringify(settings) === JSON.stringify(sample.settings);
  if (asBuilt) {
    samplePreview(sample).then(
      (preview) => {
        if (wish.value.files !== files || result.value) return;
        show(asked, preview.reply);
        charts.value = preview.charts;
      },
      () => {}, // The real run follows, and reports any trouble.
    );
  }
  return asked;
}
