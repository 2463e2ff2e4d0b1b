// The service worker. It keeps one whole version of the site, and nothing else.
export {};

declare const self: ServiceWorkerGlobalScope;
/** Written above this script by the build. */
declare const SITE: { version: string; files: string[] };

// Several copies of the site can share an origin, each under its own path.
const PREFIX = `surecut ${self.registration.scope} `;
const CACHE = PREFIX + SITE.version;

async function install() {
  const cache = await caches.open(CACHE);
  // A file with no version in its address is fetched anew: its date may not have moved with it.
  const mode = (file: string) => (file.startsWith("v-") ? "no-cache" : "reload");
  await cache.addAll(SITE.files.map((file) => new Request(file, { cache: mode(file) })));
  // The site may have been updated again while this version was being fetched.
  const page = await (await cache.match("./"))?.text();
  if (!page?.includes(SITE.version)) throw new Error("The site changed during the download.");
}

async function dropOlderVersions() {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await self.clients.claim();
}

// The front page and the manual keep their addresses, so the cached copy is only for going offline.
async function freshOrKept(request: Request, file: string): Promise<Response> {
  const fresh = await fetch(request, { cache: "reload" }).catch(() => null);
  const kept = fresh?.ok ? null : await caches.match(file, { cacheName: CACHE });
  return kept ?? fresh ?? Response.error();
}

// Every other file's address holds its version, so a cached copy is never stale.
// It may be damaged, though, and then the page asks again with "reload".
async function asset(request: Request): Promise<Response> {
  const kept = request.cache === "reload" ? null : await caches.match(request);
  return (
    kept ?? fetch(request).catch(async () => (await caches.match(request)) ?? Response.error())
  );
}

self.addEventListener("install", (event) => event.waitUntil(install()));
self.addEventListener("activate", (event) => event.waitUntil(dropOlderVersions()));
self.addEventListener("fetch", (event) => {
  const path = event.request.url.replace(self.registration.scope, "").replace(/[?#].*/, "");
  if (path === "" || path === "index.html") event.respondWith(freshOrKept(event.request, "./"));
  else if (path.startsWith("manual/"))
    event.respondWith(freshOrKept(event.request, path.replace(/\/$/, "/index.html")));
  else if (path.startsWith("v-")) event.respondWith(asset(event.request));
});
