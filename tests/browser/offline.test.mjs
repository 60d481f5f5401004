// Raftlab away from its site: in a frame, with no network, and as one file.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { Lab, linkTo, root, serve, suite } from "./support.mjs";

const it = suite();
const WITH_WORKER = { serviceWorkers: "allow" };
const TITLE = `"><script>alert(1)</script> {style.css} &amp;`;
const SCENARIO = `raftlab 1\ntitle '${TITLE}'\ncluster 3\nwait until settled\nput x 1\nwait 10m\n`;

const scratch = mkdtempSync(join(tmpdir(), "raftlab-"));
const servers = [];
after(() => {
  for (const server of servers) server.stop();
  rmSync(scratch, { recursive: true });
});

async function host(folder) {
  servers.push(await serve(folder));
  return servers.at(-1);
}

/** Visits a copy of the site that the test may change or take down, until the browser has stored it. */
async function installCopy(lab, intercept) {
  const folder = mkdtempSync(join(scratch, "site-"));
  cpSync(join(root, "dist"), folder, { recursive: true });
  const server = await host(folder);
  server.intercept = intercept;
  lab.site = server.site;
  await lab.visit();
  await lab.page.waitForFunction(() => navigator.serviceWorker.controller);
  return { folder, server };
}

/** Writes the mark into two files of the site. */
function release(folder, mark) {
  for (const name of ["style.css", "saved.js"]) appendFileSync(join(folder, name), `/* ${mark} */`);
  execFileSync(join(root, "scripts/seal"), [folder]);
}

/** For each of those files, whether the page gets the mark. */
function marksSeen(lab, mark) {
  const has = async ([name, wanted]) => (await (await fetch(name)).text()).includes(wanted);
  return Promise.all(["style.css", "saved.js"].map((name) => lab.page.evaluate(has, [name, mark])));
}

/** Resolves to what becomes of the version that is on the server now. */
function update(lab) {
  return lab.page.evaluate(async () => {
    const registration = await (await navigator.serviceWorker.ready).update();
    const worker = registration.installing ?? registration.waiting;
    if (worker.state === "installing") await new Promise((changed) => worker.addEventListener("statechange", changed));
    return worker.state;
  });
}

it(
  "works with the server gone after one visit, lessons, saving and measuring included",
  async (lab) => {
    const { server } = await installCopy(lab);
    server.stop();
    await lab.page.goto("about:blank");
    await lab.visit("open=lessons/15-snapshots");
    await lab.sees("Lesson 15", ".guide");
    assert.ok(await lab.page.evaluate(async () => (await fetch("raftlab-worker_bg.wasm")).ok));
    await lab.click("Share");
    const [download] = await Promise.all([lab.page.waitForEvent("download"), lab.click("Save as HTML")]);
    assert.match(download.suggestedFilename(), /\.html$/);
    await lab.visit("measure/1a-randomness");
    await lab.sees(/^[1-9]/, ".made");
  },
  WITH_WORKER,
);

it(
  "takes a new version whole or not at all, and never under a tab that runs the old one",
  async (lab) => {
    const { folder } = await installCopy(lab);
    const stale = readFileSync(join(folder, "saved.js"));
    release(folder, "half uploaded");
    writeFileSync(join(folder, "saved.js"), stale);
    assert.equal(await update(lab), "redundant");

    release(folder, "release-2");
    assert.equal(await update(lab), "installed");
    await lab.sees("A new version of Raftlab is ready");
    const other = await new Lab(await lab.page.context().newPage(), lab.site).visit();
    for (const tab of [lab, other]) assert.deepEqual(await marksSeen(tab, "release-2"), [false, false]);

    await other.page.close();
    let loads = 0;
    const reloadedItself = lab.page.waitForEvent("domcontentloaded", () => ++loads === 2);
    await lab.page.evaluate(() => location.reload());
    await reloadedItself;
    await lab.ready();
    assert.deepEqual(await marksSeen(lab, "release-2"), [true, true]);
    assert.equal(await lab.page.evaluate(async () => (await caches.keys()).length), 1);
  },
  { ...WITH_WORKER, reducedMotion: "reduce" },
);

it(
  "embeds the chosen panels in another origin's page, plays only in view, and stores nothing",
  async (lab, newLab) => {
    await lab.visit();
    await lab.open(SCENARIO);
    const digest = await lab.digest();
    await lab.click("Share");
    await lab.page.getByLabel("logs", { exact: true }).uncheck();
    await lab.page.getByLabel("story", { exact: true }).check();
    await lab.page.getByLabel("actions", { exact: true }).check();
    const snippet = await lab.page.getByLabel("Embed in a page").inputValue();
    const folder = mkdtempSync(join(scratch, "blog-"));
    const post = `<link rel="icon" href="data:,"><main style="width:680px"><h1 style="height:1100px">A post</h1>${snippet}</main>`;
    writeFileSync(join(folder, "index.html"), post);

    const { page } = await newLab(WITH_WORKER);
    await page.goto((await host(folder)).site);
    assert.equal(await page.locator("iframe").getAttribute("title"), `Raftlab: ${TITLE}`);
    const frame = new Lab(page.frameLocator("iframe"));
    await frame.button("Play").waitFor();
    assert.match(await frame.page.locator(".sentence").textContent(), /No leader/);

    await page.locator("iframe").scrollIntoViewIfNeeded();
    await frame.sees("becomes leader", ".story");
    assert.equal(await frame.digest(), digest);
    assert.equal(await frame.page.locator(".logs, .timeline").count(), 0);
    const overflow = await frame.page.locator(".show").evaluate((show) => [show.scrollWidth - show.clientWidth, show.scrollHeight - show.clientHeight]);
    assert.deepEqual(overflow, [0, 0]);
    await frame.click("Crash");
    await page.evaluate(() => scrollTo(0, 0));
    await frame.button("Play").waitFor();
    const stored = async () => [localStorage.length, (await navigator.serviceWorker.getRegistrations()).length];
    assert.deepEqual(await frame.page.locator("html").evaluate(stored), [0, 0]);
  },
);

it("saves one file that replays the run from disk, and asks for nothing else", async (lab, newLab) => {
  await lab.visit();
  await lab.open(SCENARIO);
  const digest = await lab.digest();
  await lab.click("Share");
  const [download] = await Promise.all([lab.page.waitForEvent("download"), lab.click("Save as HTML")]);
  const file = join(scratch, download.suggestedFilename());
  await download.saveAs(file);

  const reader = await newLab({ offline: true });
  const requests = [];
  reader.page.on("request", (request) => request.url().startsWith("data:") || requests.push(request.url()));
  await reader.page.goto(pathToFileURL(file).href);
  assert.equal(await reader.digest(), digest);
  assert.equal(await reader.page.title(), `${TITLE} · Raftlab`);
  await reader.sees("leads term", ".sentence");
  await reader.click("Crash");
  await reader.sees("Crashed", ".cluster");
  assert.deepEqual(requests.filter((address) => address !== pathToFileURL(file).href), []);

  await reader.click("Share");
  await reader.sees("there is no link to it", "dialog[open]");
  const offered = await reader.page.locator("dialog[open] :is(input, textarea)").evaluateAll((fields) => fields.map(({ value }) => value));
  assert.doesNotMatch(offered.join(), /file:/);
  assert.equal(await reader.button("Copy link").count(), 0);
  await reader.page.evaluate(() => location.assign("#measure/playground"));
  await reader.sees("This page is a saved file", ".measure");
});

const OTHER_APP = '<link rel="icon" href="data:,"><h1>Another app</h1>';
const answer = (response, status, body, headers) => Boolean(response.writeHead(status, { "content-type": "text/html", ...headers }).end(body));
const leftovers = async () => [...(await caches.keys()), ...(await navigator.serviceWorker.getRegistrations())].length;

for (const [how, forWorker] of Object.entries({
  "its page": (response) => answer(response, 200, OTHER_APP),
  "a redirect": (response) => answer(response, 302, "", { location: "/login" }),
  "a refusal": (response) => answer(response, 403, ""),
  "a 404, late": (response) => new Promise((late) => setTimeout(late, 2000)).then(() => answer(response, 404, "")),
})) {
  it(
    `gives its address up at once to another app, which answers for the worker with ${how}`,
    async (lab) => {
      const { server } = await installCopy(lab);
      await lab.page.goto("about:blank");
      // While the answer is late, Raftlab starts. It would complain of HTML in place of its files, just before it is replaced.
      server.intercept = ({ url }, response) => (url.endsWith("/sw.js") ? forWorker(response) : url.endsWith("/") && answer(response, 200, OTHER_APP));
      await lab.page.goto(`${lab.site}#lessons`, { waitUntil: "commit" });
      await lab.sees("Another app", "h1");
      // If Raftlab has had time to start, its own request for the worker may still be waiting for the answer.
      for (let tries = 0; tries < 50 && (await lab.page.evaluate(leftovers)) > 0; tries++) await lab.page.waitForTimeout(200);
      assert.equal(await lab.page.evaluate(leftovers), 0);
    },
    WITH_WORKER,
  );
}

it(
  "is stored from a host that adds to its HTML, refills an emptied cache, and outlasts the host's outage",
  async (lab) => {
    const page = readFileSync(join(root, "dist/index.html"), "utf8").replace("</body>", "<!-- analytics --></body>");
    const { server } = await installCopy(lab, (request, response) => request.url.endsWith("/") && answer(response, 200, page));
    const count = async () => (await (await caches.open((await caches.keys())[0])).keys()).length;
    const files = await lab.page.evaluate(count);
    await lab.page.evaluate(async () => Promise.all((await caches.keys()).map((name) => caches.delete(name))));
    await lab.page.reload();
    // Firefox logs an error if a tab leaves while a file is still coming through the worker.
    await lab.ready();
    const hasPage = async (site) => Boolean(await caches.match(site));
    for (let tries = 0; tries < 300 && !(await lab.page.evaluate(hasPage, lab.site)); tries++) await lab.page.waitForTimeout(200);
    assert.equal(await lab.page.evaluate(count), files);

    await lab.page.goto("about:blank");
    server.intercept = (_, response) => answer(response, 503, "");
    await lab.visit("open=lessons/15-snapshots");
    await lab.sees("Lesson 15", ".guide");
  },
  WITH_WORKER,
);

it("plays in a sandboxed frame, which may not even ask for a service worker", async (lab) => {
  const site = await host(join(root, "dist"));
  site.intercept = (_, response) => !response.setHeader("access-control-allow-origin", "*");
  const folder = mkdtempSync(join(scratch, "blog-"));
  const frame = `<iframe sandbox="allow-scripts" width="800" height="600" src="${site.site}?embed=logs#${linkTo(SCENARIO)}"></iframe>`;
  writeFileSync(join(folder, "index.html"), `<link rel="icon" href="data:,">${frame}`);
  await lab.page.goto((await host(folder)).site);
  await new Lab(lab.page.frameLocator("iframe")).sees("leads term", ".sentence");
}, WITH_WORKER);
