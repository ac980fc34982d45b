// Keeps a copy of the site, so that it works offline after the first visit.

import { COURSE_INDEX, loadCourse } from "./files/course";

declare const self: ServiceWorkerGlobalScope;
/** The build fills this in. Each name holds a hash of its file, which so never changes. */
declare const ASSETS: string[];

const site = self.registration.scope;
const assets = ASSETS.map((name) => new URL(name, site).href);
const copies = () => caches.open(`mls ${site}`);

self.oninstall = (event) => event.waitUntil(copySite().then(() => self.skipWaiting()));
self.onactivate = (event) => event.waitUntil(dropOldAssets().then(() => self.clients.claim()));
self.onfetch = (event) => {
  if (event.request.url.startsWith(site)) event.respondWith(answer(event));
};

async function copySite(): Promise<void> {
  const cache = await copies();
  await cache.addAll([...assets, site, COURSE_INDEX]);
  await copyCourse(cache);
}

/** One missing file must not cost the others. */
async function copyCourse(cache: Cache): Promise<void> {
  const files = [...(await loadCourse(site)).values()];
  await Promise.allSettled(files.map(({ content }) => cache.add(content.url)));
}

async function dropOldAssets(): Promise<void> {
  const cache = await copies();
  const isOld = ({ url }: Request) => url.startsWith(`${site}assets/`) && !assets.includes(url);
  await Promise.all((await cache.keys()).filter(isOld).map((request) => cache.delete(request)));
}

/** All but the assets come from the server while it can be reached, so a teacher's changes show. */
async function answer(event: FetchEvent): Promise<Response> {
  const { request } = event;
  const cache = await copies();
  const isPage = request.mode === "navigate";
  const copy = () => cache.match(isPage ? site : request, { ignoreVary: true });
  if (assets.includes(request.url)) return (await copy()) ?? fetch(request);
  try {
    const response = await fetch(request);
    // The page's copy changes only with its assets, on installing.
    if (response.ok && request.url.startsWith(`${site}course/`)) {
      event.waitUntil(cache.put(request, response.clone()));
    }
    return response;
  } catch {
    return (await copy()) ?? Response.error();
  }
}
