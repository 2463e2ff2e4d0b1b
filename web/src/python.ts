// The page's side of the worker: one call at a time, and a new worker if the old one dies.
import { signal } from "@preact/signals";
import { proxy, type Remote, wrap } from "comlink";
import type { Calls, Outcome, Progress } from "./protocol";
import type { WorkerApi } from "./worker";

export class Interrupted extends Error {}
export class WorkerDied extends Error {}

export const status = signal<"loading" | "ready" | "failed">("loading");
export const progress = signal<Progress | null>(null);
/** Counts the workers lost. A new one knows no files. */
export const restarts = signal(0);

// The page's content security policy governs a blob worker, but not one loaded by its address.
const LOADER = new Blob([`import ${JSON.stringify(new URL("worker.js", import.meta.url))};`], {
  type: "text/javascript",
});

class Python {
  private readonly worker = new Worker(URL.createObjectURL(LOADER), { type: "module" });
  private readonly api: Remote<WorkerApi> = wrap(this.worker);
  private readonly pending = new Set<(error: Error) => void>();
  private dead = false;
  private readonly ready: Promise<void>;

  constructor() {
    status.value = "loading";
    const life = `surecut-${Math.random()}`;
    const onProgress = proxy((update: Progress) => {
      if (this.pending.size) progress.value = update;
    });
    this.worker.onerror = () => this.die();
    this.ready = this.watched(this.api.start(life, onProgress));
    this.ready.then(
      () => {
        status.value = "ready";
        navigator.locks?.request(life, () => this.die());
      },
      () => {},
    );
  }

  async call(method: string, args: object, file?: Blob): Promise<Outcome> {
    await this.ready;
    return this.watched<Outcome>(this.api.call(method, args, file));
  }

  interrupt() {
    if (this.pending.size) this.api.interrupt();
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
        (error) => {
          console.error(error);
          this.die();
        },
      );
    });
  }

  private die() {
    if (this.dead) return;
    this.dead = true;
    this.worker.terminate();
    for (const reject of this.pending) reject(new WorkerDied());
    if (status.value === "ready") {
      python = new Python();
      restarts.value++;
    } else {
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

/** Stops the file being opened or the job being run. */
export function interrupt() {
  python.interrupt();
}
