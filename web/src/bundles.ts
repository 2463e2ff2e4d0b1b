// Python's files. Each is gzipped by the build and unpacked here, so that no server needs to know
// its type or to compress it, and so that gzip's checksum catches a damaged download.
const FOLDER = new URL("python/", import.meta.url);

export class DownloadFailed extends Error {}

async function unpacked(name: string, cache: RequestCache): Promise<ArrayBuffer> {
  const failed = (why: string) => new DownloadFailed(`${name} could not be downloaded: ${why}.`);
  const response = await fetch(new URL(`${name}.bundle`, FOLDER), { cache }).catch(() => null);
  if (!response) throw failed("the server cannot be reached");
  if (!response.ok) throw failed(`the server answered ${response.status}`);
  const content = new Response(response.body?.pipeThrough(new DecompressionStream("gzip")));
  return content.arrayBuffer().catch(() => Promise.reject(failed("it arrived cut or damaged")));
}

/** The second try goes past the browser's cache, which may hold the damaged copy. */
export const download = (name: string) =>
  unpacked(name, "default").catch(() => unpacked(name, "reload"));
