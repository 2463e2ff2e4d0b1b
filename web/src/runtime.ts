// Starts Pyodide in the worker, and adds packages to it. The page downloads the files.
import { loadPyodide, type PyodideAPI } from "pyodide";
// @ts-expect-error: Emscripten's module comes without types.
import createPyodideModule from "pyodide/pyodide.asm.mjs";

export type Download = (name: string) => Promise<ArrayBuffer>;

const PACKAGES = "/packages";
const ZIP_MEMBER = 0x04034b50;

/** Unpacks a zip whose members are stored as they are. Python's `zipfile` would slow the start. */
function unpack({ FS }: PyodideAPI, archive: ArrayBuffer): string[] {
  const header = new DataView(archive);
  const paths = [];
  let made = "";
  for (let at = 0; header.getUint32(at, true) === ZIP_MEMBER; ) {
    const name = new Uint8Array(archive, at + 30, header.getUint16(at + 26, true));
    const start = name.byteOffset + name.length + header.getUint16(at + 28, true);
    const content = new Uint8Array(archive, start, header.getUint32(at + 22, true));
    const path = `${PACKAGES}/${new TextDecoder().decode(name)}`;
    const folder = path.slice(0, path.lastIndexOf("/"));
    if (folder !== made) FS.mkdirTree(folder);
    made = folder;
    FS.writeFile(path, content, { canOwn: true });
    paths.push(path);
    at = start + content.length;
  }
  return paths;
}

/**
 * Pyodide fetches its own files, and when it cannot start its WebAssembly it logs that and waits
 * for ever. It has no option for either, so the two functions that it calls are stood in for.
 */
function loadCore(download: Download): Promise<PyodideAPI> {
  const { fetch } = globalThis;
  const { instantiateStreaming } = WebAssembly;
  return new Promise<PyodideAPI>((resolve, reject) => {
    const watched = <T>(work: Promise<T>) => {
      work.catch(reject);
      return work;
    };
    globalThis.fetch = async (url) =>
      new Response(await watched(download(String(url).replace(/.*\//, ""))));
    WebAssembly.instantiateStreaming = async (response, imports) =>
      watched(WebAssembly.instantiate(await (await response).arrayBuffer(), imports));
    const options = { createPyodideModule, indexURL: `${origin}/`, env: { PYTHONPATH: PACKAGES } };
    loadPyodide(options).then(resolve, reject);
  }).finally(() => {
    globalThis.fetch = fetch;
    WebAssembly.instantiateStreaming = instantiateStreaming;
  });
}

function add(pyodide: PyodideAPI, archive: ArrayBuffer) {
  unpack(pyodide, archive);
  // `importlib.invalidate_caches` would do too, but imports a great deal first.
  pyodide.runPython("import sys; sys.path_importer_cache.clear()");
}

export async function startPython(download: Download): Promise<PyodideAPI> {
  const [pyodide, ...archives] = await Promise.all([
    loadCore(download),
    download("libraries"),
    download("surecut"),
  ]);
  for (const archive of archives) add(pyodide, archive);
  return pyodide;
}

/** Installs an optional reader's wheels. `pause` lets messages in between the slow parts. */
export async function installReader(
  pyodide: PyodideAPI,
  wheels: ArrayBuffer,
  installer: ArrayBuffer,
  pause: () => Promise<unknown>,
) {
  add(pyodide, installer);
  const micropip = pyodide.pyimport("micropip");
  for (const path of unpack(pyodide, wheels)) {
    await pause();
    // The bundle holds every wheel that the reader needs, so no index is asked.
    await micropip.install.callKwargs(`emfs:${path}`, { deps: false });
  }
  await pause();
}
