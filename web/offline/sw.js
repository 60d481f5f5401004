// Serves the site from a cache that holds every file of one version, and nothing of any other.
// scripts/seal puts `self.release` above this line.

/** @type {ServiceWorkerGlobalScope & { release: { version: string, files: Record<string, string> } }} */
const worker = /** @type {never} */ (self);
const { version, files } = worker.release;
const { scope } = worker.registration;
// Several copies of the site can share an origin, and so its caches.
const family = `raftlab ${scope} `;
const cacheName = family + version;

/** How long a page waits to learn whether its address is still Raftlab's. */
const PATIENCE_MS = 1000;
/** These say that the host is in trouble, and nothing of what it serves. */
const OUTAGES = [408, 429, 502, 503, 504];

/** Settles once the latest page that was opened may be answered. */
let reviewed = Promise.resolve();

/** @param {string} hex */
function integrity(hex) {
  return `sha256-${btoa(hex.replace(/../g, (byte) => String.fromCharCode(Number.parseInt(byte, 16))))}`;
}

/** Stores nothing unless every file arrives and is of this version. */
async function download() {
  // Many hosts redirect index.html to its folder, and a redirected answer cannot serve a navigation.
  const page = await fetch(scope, { cache: "no-cache" });
  // Hosts add to HTML, so the page is known by the version that scripts/seal wrote into it.
  if (!page.ok || !(await page.clone().text()).includes(version)) throw new Error("The page is of another version.");
  const others = Object.entries(files).filter(([path]) => path !== "index.html");
  const cache = await caches.open(cacheName);
  await cache.addAll(others.map(([path, hash]) => new Request(path, { cache: "no-cache", integrity: integrity(hash) })));
  await cache.put(scope, page);
}

/**
 * Who answers at this address now. On localhost it is often the next app.
 * @returns {Promise<"raftlab" | "another site" | "nobody">}
 */
async function occupant() {
  try {
    const answer = await fetch(worker.location.href, { cache: "no-store", redirect: "manual" });
    if (OUTAGES.includes(answer.status)) return "nobody";
    return answer.ok && (await answer.text()).includes("self.release = ") ? "raftlab" : "another site";
  } catch {
    return "nobody";
  }
}

async function isCacheWhole() {
  return (await (await caches.open(cacheName)).keys()).length === Object.keys(files).length;
}

/** @param {(name: string) => boolean} isUnwanted */
async function deleteCaches(isUnwanted) {
  const names = (await caches.keys()).filter((name) => name.startsWith(family) && isUnwanted(name));
  await Promise.all(names.map((name) => caches.delete(name)));
}

/** Gives way to another site, and drops a cache that has lost files. Resolves to what is left to do. */
async function review() {
  const found = await occupant();
  if (found === "another site") {
    await Promise.all([deleteCaches(() => true), worker.registration.unregister()]);
    return "reload";
  }
  if (found === "nobody" || (await isCacheWhole())) return "nothing";
  await caches.delete(cacheName);
  return "refill";
}

/** @param {FetchEvent} navigation */
async function reviewFor(navigation) {
  const chore = review();
  const isLate = Promise.race([chore.then(() => false), new Promise((late) => setTimeout(late, PATIENCE_MS, true))]);
  reviewed = isLate.catch(() => {});
  if ((await chore) === "refill") await download().catch(() => {});
  if ((await chore) === "reload" && (await isLate)) {
    const tab = /** @type {WindowClient | undefined} */ (await worker.clients.get(navigation.resultingClientId));
    // With its fragment, the address would only scroll the page that is there.
    await tab?.navigate(tab.url.split("#")[0]);
  }
}

async function replaceOlderVersions() {
  await deleteCaches((name) => name !== cacheName);
  await worker.clients.claim();
}

/** Another tab would go on with its old code and this version's files. */
async function takeOverIfAlone() {
  const tabs = await worker.clients.matchAll({ includeUncontrolled: true });
  if (tabs.filter((tab) => tab.url.startsWith(scope)).length <= 1) await worker.skipWaiting();
}

worker.addEventListener("install", (event) => event.waitUntil(download()));
worker.addEventListener("activate", (event) => event.waitUntil(replaceOlderVersions()));
worker.addEventListener("message", (event) => event.waitUntil(takeOverIfAlone()));
worker.addEventListener("fetch", (event) => {
  if (event.request.mode === "navigate") event.waitUntil(reviewFor(event));
  const [address] = event.request.url.split(/[?#]/);
  const path = address.slice(scope.length) || "index.html";
  if (event.request.method !== "GET" || !address.startsWith(scope) || !Object.hasOwn(files, path)) return;
  const cached = reviewed.then(() => caches.match(path === "index.html" ? scope : address, { cacheName, ignoreVary: true }));
  event.respondWith(cached.then((response) => response ?? fetch(event.request)));
});
