// What the user has asked for, what came back, and the loop that leads from one to the other.
import { batch, signal } from "@preact/signals";
import type { Chart, Problem, Reply, Result, Sample, Settings } from "./protocol";
import { call, Interrupted, inTurn, interrupt, restarts, status, WorkerDied } from "./python";

export type Source = { id: number; name: string; content: () => Promise<Blob> };
export type Wish = { files: Source[]; job: string | null; settings: Settings; sample?: Sample };

export const NOTHING: Wish = { files: [], job: null, settings: {} };

export const wish = signal(NOTHING);
/** The controls, and the wish they came back for. */
export const answered = signal<{ wish: Wish; reply: Reply } | null>(null);
/** The last good result, which outlives a later problem. */
export const result = signal<Result | null>(null);
export const charts = signal<Chart[]>([]);
export const problem = signal<Problem | null>(null);
export const busy = signal(false);
export const cancelled = signal(false);

// While a slider is dragged, figures come first and charts follow this often.
const CHART_EVERY_MS = 150;
// Enough of a file to tell its job by.
const HEAD_BYTES = 1 << 18;

let latest = 0;
let chartedAt = 0;
let chartsAreBehind = false;
let reading: Source | null = null;
let opened = new Set<number>();
let deathsThisWish = 0;

export function want(next: Wish) {
  wish.value = next;
  deathsThisWish = 0;
  refresh();
}

export function cancel() {
  stop();
  cancelled.value = true;
}

export function show(asked: Wish, reply: Reply) {
  batch(() => {
    answered.value = { wish: asked, reply };
    problem.value = reply.problem ?? null;
    if (reply.result) result.value = reply.result;
  });
}

export function complain(error: unknown) {
  if (error instanceof Interrupted) return;
  if (!(error instanceof WorkerDied)) problem.value = error as Problem;
  else if (status.value === "failed") {
    problem.value = { message: "Python could not start. Check the connection and reload." };
  }
}

function stop() {
  latest++;
  interrupt();
  busy.value = false;
}

function refresh() {
  const asked = wish.value;
  const ticket = ++latest;
  // A file still being read is worth finishing if the new wish needs it too.
  if (reading === null || !asked.files.includes(reading)) interrupt();
  batch(() => {
    cancelled.value = false;
    busy.value = asked.files.length > 0;
    if (!busy.value) {
      answered.value = result.value = problem.value = null;
      charts.value = [];
    }
  });
  if (!busy.value) return;
  inTurn(() => fulfil(asked, () => ticket === latest))
    .catch((error) => ticket === latest && complain(error))
    .finally(() => {
      if (ticket === latest) busy.value = false;
    });
}

async function fulfil(asked: Wish, isLatest: () => boolean) {
  for (const file of asked.files) {
    if (isLatest() && !opened.has(file.id)) await open(file, isLatest);
  }
  if (!isLatest()) return;
  const files = asked.files.map((file) => file.id);
  opened = new Set(files); // A run lets go of every other file.
  const reply = await call("run", { files, job: asked.job, settings: asked.settings });
  // Runs end in the order they began, so this never replaces a newer result.
  if (wish.value.files !== asked.files) return;
  show(asked, reply);
  if (asked === wish.value) cancelled.value = false; // It ended before the cancel was heard.
  chartsAreBehind ||= reply.result !== undefined;
  if (chartsAreBehind && (isLatest() || !busy.value || Date.now() - chartedAt > CHART_EVERY_MS)) {
    chartedAt = Date.now();
    chartsAreBehind = false;
    const drawn = await call("charts", { shareable: false });
    if (wish.value.files === asked.files) charts.value = drawn;
  }
}

async function open(file: Source, isLatest: () => boolean) {
  reading = file;
  try {
    const content = await file.content();
    const head = content.slice(0, HEAD_BYTES);
    const refusal = await call("admit", { name: file.name, size: content.size }, head);
    if (refusal) throw Object.assign(new Error(), refusal);
    if (!isLatest() && !(busy.value && wish.value.files.includes(file))) return;
    await call("open", { id: file.id, name: file.name }, content);
    opened.add(file.id);
  } finally {
    reading = null;
  }
}

restarts.subscribe((count) => {
  if (count === 0) return;
  opened.clear();
  if (!busy.peek() || ++deathsThisWish < 2) return refresh();
  stop();
  const last = answered.peek();
  problem.value = {
    message:
      "Python stopped twice on this job, probably for lack of memory. Run it on the desktop.",
    command: last?.wish.files === wish.peek().files ? last.reply.result?.command : undefined,
  };
});
