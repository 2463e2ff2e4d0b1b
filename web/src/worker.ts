// Runs Python. Tasks advance in slices, and messages are heard between slices.
import { expose } from "comlink";
import type { loadPyodide, PyodideAPI } from "pyodide";
import type { Outcome, Progress } from "./protocol";

const RUNTIME = new URL("python/", import.meta.url).href;
// A run that is about to end may end, so that figures keep up with a slider being dragged.
const GRACE_MS = 120;

let interruptions = 0;

async function bundle(name: string): Promise<ArrayBuffer> {
  const response = await fetch(`${RUNTIME}${name}.bundle`);
  if (!response.ok) throw new Error(`${name} could not be loaded (${response.status})`);
  return new Response(response.body?.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

function install(pyodide: PyodideAPI, archive: ArrayBuffer) {
  pyodide.unpackArchive(archive, "zip", { extractDir: "/packages" });
  // `importlib.invalidate_caches` would do too, but imports a great deal first.
  pyodide.runPython("import sys; sys.path_importer_cache.clear()");
}

async function boot() {
  const archives = Promise.all([bundle("libraries"), bundle("surecut")]);
  const runtime: { loadPyodide: typeof loadPyodide } = await import(`${RUNTIME}pyodide.mjs`);
  const pyodide = await runtime.loadPyodide({ env: { PYTHONPATH: "/packages" } });
  for (const archive of await archives) install(pyodide, archive);
  // For the browser's console and the memory benchmark.
  Object.assign(globalThis, { pyodide });
  const bridge = pyodide.pyimport("surecut.bridge");
  return { pyodide, Task: bridge.Task, session: bridge.Session() };
}

const booted = boot();

// Unlike a timer, a message is not delayed in a background tab.
function nextTurn(): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

let report: (progress: Progress) => void = () => {};

async function call(method: string, args: object, file?: Blob): Promise<Outcome> {
  const seen = interruptions;
  const { pyodide, Task, session } = await booted;
  const content = await file?.arrayBuffer().catch(() => null);
  if (content === null) return { error: "The file has changed or moved. Choose it again." };
  const task = Task(session, method, JSON.stringify(args), content);
  const started = performance.now();
  try {
    for (;;) {
      const slice = JSON.parse(task.advance());
      if (slice.needs) {
        install(pyodide, await bundle(slice.needs));
        return await call(method, args, file);
      }
      if (slice.file) {
        const bytes = task.file;
        const value = new Blob([bytes.toJs()]);
        bytes.destroy();
        return { value };
      }
      if (!slice.progress) return slice;
      report(slice.progress);
      await nextTurn();
      const overdue = performance.now() - started > GRACE_MS;
      if (seen !== interruptions && overdue && ["open", "run"].includes(method)) {
        return { interrupted: true };
      }
    }
  } finally {
    task.destroy();
  }
}

const api = {
  call,
  interrupt: () => void interruptions++,
  /** Takes the lock named `life` for good, so that the page learns when this worker has died. */
  async start(life: string, onProgress: typeof report) {
    report = onProgress;
    await new Promise((held) => {
      if (!navigator.locks) return held(null);
      navigator.locks.request(life, () => new Promise(() => held(null)));
    });
    await booted;
  },
};

export type WorkerApi = typeof api;
expose(api);
