// Runs Python. Tasks advance in slices, and messages are heard between slices.
import { expose } from "comlink";
import type { PyBuffer } from "pyodide/ffi";
import { type Outcome, PREEMPTED, type Progress } from "./protocol";
import { type Download, installReader, startPython } from "./runtime";

// A run that is about to end may end, so that figures keep up with a slider being dragged.
const GRACE_MS = 120;

let interruptions = 0;
let cancels = 0;
let download: Download;
let report: (progress: Progress) => void;
let booted: ReturnType<typeof boot>;

async function boot() {
  const pyodide = await startPython(download);
  // For the browser's console and the memory benchmark.
  Object.assign(globalThis, { pyodide });
  const bridge = pyodide.pyimport("surecut.bridge");
  return { pyodide, Task: bridge.Task, session: bridge.Session() };
}

// Unlike a timer, a message is not delayed in a background tab.
function nextTurn(): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

// Past 2 GB of heap, Pyodide converts strings and buffers wrongly, and without an error.
// Its file system and `getBuffer` stay right, so data go in by the one and out by the other.
function copyOut(bytes: PyBuffer): Uint8Array<ArrayBuffer> {
  const view = bytes.getBuffer("u8");
  const copy = view.data.slice() as Uint8Array<ArrayBuffer>;
  view.release();
  bytes.destroy();
  return copy;
}

/** Null if the file cannot be read. */
async function newTask(method: string, args: object, file?: Blob) {
  const { pyodide, Task, session } = await booted;
  const content = await file?.arrayBuffer().catch(() => null);
  if (content === null) return null;
  pyodide.FS.writeFile("/tmp/call.json", JSON.stringify([method, args]));
  if (content) pyodide.FS.writeFile("/tmp/content", new Uint8Array(content), { canOwn: true });
  return Task(session, "/tmp/call.json", content && "/tmp/content");
}

async function call(method: string, args: object, file?: Blob): Promise<Outcome> {
  const signals = () => (PREEMPTED.includes(method) ? interruptions : cancels);
  const seen = signals();
  const isInterrupted = () => seen !== signals();
  const task = await newTask(method, args, file);
  if (!task) return { error: "The file has changed or moved. Choose it again." };
  const started = performance.now();
  const pieces: Blob[] = [];
  let reader: string;
  try {
    for (;;) {
      const slice = JSON.parse(new TextDecoder().decode(copyOut(task.advance())));
      reader = slice.needs;
      if (reader) break;
      if (slice.file || method === "output") pieces.push(new Blob([copyOut(task.written())]));
      if (slice.file) return { value: new Blob(pieces) };
      if (!slice.progress) return slice;
      report(slice.progress);
      await nextTurn();
      if (isInterrupted() && performance.now() - started > GRACE_MS) return { interrupted: true };
    }
  } finally {
    task.destroy();
  }
  report({ label: "Fetching the reader for this file", fraction: null });
  const bundles = await Promise.all([download(reader), download("micropip")]).catch(() => null);
  if (!bundles) return { error: "This file needs a reader that could not be downloaded." };
  await installReader((await booted).pyodide, ...bundles, nextTurn);
  return isInterrupted() ? { interrupted: true } : call(method, args, file);
}

const api = {
  call,
  interrupt(isCancel: boolean) {
    interruptions++;
    if (isCancel) cancels++;
  },
  /** Takes the lock named `life` for good, so that the page learns when this worker has died. */
  async start(life: string, fromPage: Download, onProgress: typeof report) {
    download = fromPage;
    report = onProgress;
    const held = new Promise((resolve) => {
      if (!navigator.locks) return resolve(null);
      navigator.locks.request(life, () => new Promise(() => resolve(null)));
    });
    booted = boot();
    await Promise.all([held, booted]);
  },
};

export type WorkerApi = typeof api;
expose(api);
