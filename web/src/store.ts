// The wish, what came back for which wish, and the loop that leads from one to the other.
import { batch, computed, signal } from "@preact/signals";
import type { Chart, Problem, Reply, Result } from "./protocol";
import {
  abandon,
  call,
  Interrupted,
  inTurn,
  interrupt,
  restarts,
  status,
  WorkerDied,
} from "./python";
import { NOTHING, READING, type Source, settingsFor, type Wish } from "./wish";

export type Shown = { wish: Wish; result: Result };

export const wish = signal(NOTHING);
export const busy = signal(false);
/** The last good result, which outlives a later problem or a cancel. */
export const shown = signal<Shown | null>(null);
export const charts = signal<Chart[]>([]);
/** The last reply, from a run or from the survey before it. */
const replied = signal<{ wish: Wish; reply: Reply } | null>(null);
const failed = signal<{ wish: Wish; problem: Problem } | null>(null);

/** The job, roles and controls. Those of other files would describe the wrong columns. */
export const panel = computed(() =>
  replied.value?.wish.files === wish.value.files ? replied.value.reply : null,
);
/** A problem stays while its remedy is being tried, so that nothing jumps. */
export const problem = computed(() => {
  const last = failed.value;
  const retrying = busy.value && last?.wish.files === wish.value.files;
  return last && (last.wish === wish.value || retrying) ? last.problem : null;
});
/** The result on show belongs to other files or settings than those beside it. */
export const stale = computed(() => shown.value !== null && shown.value.wish !== wish.value);
export const cancelled = computed(
  () => !busy.value && !problem.value && shown.value?.wish !== wish.value,
);
export const unreadable = new WeakSet<Source>();

// While a slider is dragged, figures come first and charts follow this often.
const CHART_EVERY_MS = 150;
// Enough of a file to tell its job by.
const HEAD_BYTES = 1 << 18;
// On a larger file, one sort can take longer than starting Python again.
const LARGE_BYTES = 50 << 20;
const large = new WeakSet<Source>();

let latest = 0;
let chartedAt = 0;
let charted: Shown | null = null;
let reading: Source | null = null;
let deathsThisWish = 0;
// What Python holds: the open files, and the result of one wish.
let opened = new Set<number>();
let held: Wish | null = null;

export function want(next: Wish) {
  const costly = wish.value.files.filter((file) => large.has(file));
  if (costly.length > 0 && !costly.some((file) => next.files.includes(file))) abandon();
  deathsThisWish = 0;
  batch(() => {
    wish.value = next;
    refresh();
  });
}

/** How often Cancel was pressed, so that work which was waiting its turn can tell. */
export let cancels = 0;

export function cancel() {
  cancels++;
  latest++;
  interrupt(true);
  busy.value = false;
}

export function show(asked: Wish, reply: Reply) {
  const { problem, result } = reply;
  batch(() => {
    replied.value = { wish: asked, reply };
    failed.value = problem ? { wish: asked, problem } : null;
    if (!result) return;
    const before = shown.value;
    if (before?.wish.files !== asked.files || before.result.job !== result.job) charts.value = [];
    shown.value = { wish: asked, result };
  });
}

export function complain(error: unknown) {
  if (error instanceof Interrupted) return;
  if (!(error instanceof WorkerDied)) fail(error as Problem);
  else if (status.value === "failed") {
    fail({ message: "Python could not start. Your files and settings are kept meanwhile." });
  }
}

/** Makes sure that Python holds this result, which a new worker does not. Call it in turn. */
export async function recall({ wish: asked, result }: Shown) {
  if (held === asked) return;
  await openAll(asked, () => true);
  const { problem } = await run(asked, result.job);
  if (problem) throw new Error(problem.message);
}

function fail(problem: Problem) {
  failed.value = { wish: wish.value, problem };
}

function refresh() {
  const asked = wish.value;
  const ticket = ++latest;
  // A file still being read is worth finishing if the new wish needs it too.
  if (reading === null || !asked.files.includes(reading)) interrupt();
  busy.value = asked.files.length > 0;
  if (!busy.value) {
    replied.value = shown.value = failed.value = null;
    return;
  }
  inTurn(() => fulfil(asked, () => ticket === latest))
    .catch((error) => ticket === latest && complain(error))
    .finally(() => {
      if (ticket === latest) busy.value = false;
    });
}

async function fulfil(asked: Wish, isLatest: () => boolean) {
  await openAll(asked, isLatest);
  const job = isLatest() && (await survey(asked));
  if (job && isLatest()) {
    const reply = await run(asked, job);
    // Runs end in the order they began, so this never replaces a newer result.
    if (wish.value.files === asked.files) show(asked, reply);
  }
  if (isLatest() || !busy.value || Date.now() - chartedAt > CHART_EVERY_MS) await drawCharts();
}

/** The job for this wish; empty if there is a problem to settle first. */
async function survey(asked: Wish): Promise<string> {
  const last = replied.value;
  const alike =
    last?.wish.files === asked.files &&
    last.wish.job === asked.job &&
    last.wish.settings[READING] === asked.settings[READING];
  if (alike && last.reply.job) return last.reply.job;
  const reply = await call("survey", order(asked, asked.job));
  if (wish.value.files === asked.files) show(asked, reply);
  return reply.job;
}

async function run(asked: Wish, job: string) {
  const reply = await call("run", order(asked, job)).catch((error) => {
    // A run that fails only while its reply is written has already replaced Python's result.
    if (!(error instanceof Interrupted)) held = null;
    throw error;
  });
  if (reply.result) held = asked;
  return reply;
}

function order(asked: Wish, job: string | null) {
  const files = asked.files.map((file) => file.id);
  opened = new Set(files); // Python lets go of every other file.
  return { files, job, settings: settingsFor(asked, job ?? READING) };
}

async function drawCharts() {
  const now = shown.value;
  if (now === charted || now?.wish !== held) return;
  chartedAt = Date.now();
  const drawn = await call("charts", { shareable: false }).catch((error) => {
    // Those on show belong to earlier settings.
    if (shown.value === now) charts.value = [];
    throw error;
  });
  if (shown.value === now) [charted, charts.value] = [now, drawn];
}

async function openAll({ files }: Wish, isWanted: () => boolean) {
  for (const file of files) {
    if (!isWanted() || opened.has(file.id)) continue;
    reading = file;
    try {
      await open(file, () => isWanted() || (busy.value && wish.value.files.includes(file)));
    } catch (error) {
      if (!(error instanceof Interrupted || error instanceof WorkerDied)) unreadable.add(file);
      throw error;
    } finally {
      reading = null;
    }
  }
}

async function open(file: Source, isWanted: () => boolean) {
  const content = await file.content();
  const head = content.slice(0, HEAD_BYTES);
  const refusal = await call("admit", { name: file.name, size: content.size }, head);
  if (refusal) throw Object.assign(new Error(), refusal);
  if (!isWanted()) return;
  if (content.size > LARGE_BYTES) large.add(file);
  await call("open", { id: file.id, name: file.name }, content);
  opened.add(file.id);
  unreadable.delete(file);
}

restarts.subscribe((count) => {
  if (count === 0) return;
  opened.clear();
  held = null;
  if (!busy.peek()) return;
  if (++deathsThisWish < 2) return refresh();
  cancel();
  const last = shown.peek();
  fail({
    message:
      "Python stopped twice on this job, probably for lack of memory. Run it on the desktop.",
    command: last?.wish.files === wish.peek().files ? last.result.command : undefined,
  });
});
