// The page's side of the worker: one call at a time, and a new worker if the old one dies.
import { signal } from "@preact/signals";
import { proxy, type Remote, transfer, wrap } from "comlink";
import { DownloadFailed, download } from "./bundles";
import { type Calls, type Outcome, PREEMPTED, type Progress } from "./protocol";
import type { WorkerApi } from "./worker";

export class Interrupted extends Error {}
export class WorkerDied extends Error {}

export const status = signal<"loading" | "ready" | "failed">("loading");
export const progress = signal<Progress | null>(null);
/** Counts the workers lost. A new one knows no files. */
export const restarts = signal(0);
/** Why Python could not start, or which download failed. `retry` may mend it. */
export const failure = signal<string | null>(null);

// Asked for at once, so that they arrive while the worker's own script is being read.
const NEEDED_TO_START = [
  "pyodide.asm.wasm",
  "python_stdlib.zip",
  "pyodide-lock.json",
  "libraries",
  "surecut",
];

const PATIENCE_MS = 500;

class Python {
  private worker?: Worker;
  private api?: Remote<WorkerApi>;
  private readonly script = download("worker.js");
  private readonly early = new Map(NEEDED_TO_START.map((name) => [name, download(name)]));
  private readonly pending = new Set<(error: Error) => void>();
  private dead = false;
  private running?: { method: string };
  private readonly ready: Promise<Remote<WorkerApi>>;

  constructor() {
    status.value = "loading";
    for (const file of this.early.values()) file.catch((error) => this.die(error));
    this.ready = this.watched(this.start());
    this.ready.catch(() => {});
  }

  private async start() {
    // The page's content security policy governs a blob worker, but not one loaded by its address.
    const script = new Blob([await this.script], { type: "text/javascript" });
    if (this.dead) throw new WorkerDied();
    this.worker = new Worker(URL.createObjectURL(script), { type: "module" });
    this.worker.onerror = (event) => this.die(event.message);
    const api = wrap<WorkerApi>(this.worker);
    this.api = api;
    const life = `surecut-${Math.random()}`;
    const onProgress = (update: Progress) => {
      if (this.pending.size) progress.value = update;
    };
    await api.start(life, proxy(this.handOver.bind(this)), proxy(onProgress));
    status.value = "ready";
    navigator.locks?.request(life, () => this.die());
    return api;
  }

  private async handOver(name: string): Promise<ArrayBuffer> {
    const file = this.early.get(name) ?? download(name);
    this.early.delete(name);
    const content = await file.catch((error: Error) => {
      failure.value = error.message;
      throw error;
    });
    return transfer(content, [content]);
  }

  async call(method: string, args: object, file?: Blob): Promise<Outcome> {
    const api = await this.ready;
    if (file) failure.value = null;
    this.running = { method };
    return this.watched<Outcome>(api.call(method, args, file)).finally(() => {
      this.running = undefined;
    });
  }

  interrupt(isCancel: boolean) {
    if (this.pending.size) this.api?.interrupt(isCancel);
  }

  abandon() {
    const { running } = this;
    if (!running || !PREEMPTED.includes(running.method)) return;
    setTimeout(() => this.running === running && this.die(), PATIENCE_MS);
  }

  /** Python's own errors come back as values, so a rejection means that the runtime is broken. */
  private watched<T>(answer: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.dead) return reject(new WorkerDied());
      this.pending.add(reject);
      answer.then(
        (value) => {
          this.pending.delete(reject);
          resolve(value);
        },
        (error) => this.die(error),
      );
    });
  }

  private die(cause?: unknown) {
    if (this.dead) return;
    if (cause) console.error(cause);
    this.dead = true;
    this.worker?.terminate();
    for (const reject of this.pending) reject(new WorkerDied());
    if (status.value === "ready") {
      python = new Python();
      restarts.value++;
    } else {
      failure.value =
        cause instanceof DownloadFailed
          ? cause.message
          : `This browser could not run Python (${cause}). Close other tabs, or update it.`;
      status.value = "failed";
    }
  }
}

let python = new Python();
let queue: Promise<unknown> = Promise.resolve();

/** Runs `work` once all earlier work has ended. Every `call` belongs inside one. */
export function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const turn = queue.then(work).finally(() => {
    progress.value = null;
  });
  queue = turn.catch(() => {});
  return turn;
}

export async function call<M extends keyof Calls>(
  method: M,
  args: Calls[M][0],
  file?: Blob,
): Promise<Calls[M][1]> {
  const outcome = await python.call(method, args, file);
  if ("interrupted" in outcome) throw new Interrupted();
  if ("error" in outcome) throw new Error(outcome.error);
  return outcome.value as Calls[M][1];
}

/** Stops the file being opened or the job being run, and with `isCancel` a download too. */
export function interrupt(isCancel = false) {
  python.interrupt(isCancel);
}

/** Replaces the worker unless the work that was interrupted ends soon. Its open files are lost. */
export function abandon() {
  python.abandon();
}

/** Starts Python again if it failed. A reader is asked for again by the next call that needs it. */
export function retry() {
  failure.value = null;
  if (status.value === "failed") python = new Python();
}
