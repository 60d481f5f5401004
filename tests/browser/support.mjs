// Serves dist/ under a path prefix, and gives each test a browser profile of its own.
// To bring out a test that reads the page too early, make the server answer late:
//
//     LATENCY_MS=300 node --test tests/browser/lessons.test.mjs

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { deflateSync, gzipSync } from "node:zlib";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { firefoxAt } from "./firefox.mjs";

export const root = fileURLToPath(new URL("../..", import.meta.url));
const PREFIX = "/some/prefix/";
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".wasm": "application/wasm",
  ".svg": "image/svg+xml",
};

/**
 * Resolves to the site's address, and a way to stop serving it. A test may set `intercept(request, response)`,
 * which returns true once it has answered.
 */
export async function serve(folder = join(root, "dist")) {
  const server = createServer(async (request, response) => {
    if (process.env.LATENCY_MS) await sleep(Number(process.env.LATENCY_MS));
    if (await served.intercept?.(request, response)) return;
    const { pathname } = new URL(request.url, "http://127.0.0.1");
    const name = pathname.slice(PREFIX.length) || "index.html";
    const body = pathname.startsWith(PREFIX) && (await readFile(join(folder, name)).catch(() => null));
    response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(name)] ?? "text/plain" });
    response.end(body || "");
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const stop = () => server.close().closeAllConnections();
  const served = { site: `http://127.0.0.1:${server.address().port}${PREFIX}`, stop };
  return served;
}

/** Chromium, or the Firefox that scripts/test-firefox names. */
export function launch() {
  if (process.env.FIREFOX) return firefoxAt(process.env.FIREFOX);
  const executablePath = process.env.CHROMIUM || spawnSync("which", ["chromium"], { encoding: "utf8" }).stdout.trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu"] });
}

/** The bytes of the files at these addresses of the site, each gzipped. */
function gzippedSize(addresses) {
  const names = addresses.map((address) => new URL(address).pathname.slice(PREFIX.length) || "index.html");
  return names.reduce((sum, name) => sum + gzipSync(readFileSync(join(root, "dist", name))).length, 0);
}

/** Holds back the requests that match, until the returned function is called. */
export async function hold(page, pattern) {
  let resolve;
  const promise = new Promise((release) => {
    resolve = release;
  });
  await page.route(pattern, async (route) => (await promise)(route));
  return (answer = (route) => route.continue()) => resolve(answer);
}

/** Holds back the modules that load after the first frame. */
export function holdRest(page) {
  return hold(page, /raftlab-(common|lessons|rest)\.wasm$/);
}

/** The command line, as `cargo build` leaves it. */
export function raftlab(args, input = "") {
  return spawnSync(join(root, "target/debug/raftlab"), args, { input, encoding: "utf8" });
}

/** The fragment of a link whose payload is `PLAYHEAD DIGEST`, a newline and a scenario. An experiment's holds only the scenario. */
export function packed(payload, kind = "run") {
  const data = deflateSync(payload).toString("base64url");
  return `${kind}=1.${data.length}.${data}`;
}

/** The fragment of a link to the start of a scenario. */
export function linkTo(text) {
  return packed(`0 ${JSON.parse(raftlab(["run", "--json", "-"], text).stdout).digest}\n${text}`);
}

/** Runs in the page: changes the address's fragment, and resolves once the page has been told of it. */
function changeFragment(address) {
  const { href } = new URL(address);
  if (href === location.href) return;
  return new Promise((told) => {
    addEventListener("hashchange", ({ newURL }) => newURL === href && told());
    location.assign(href);
  });
}

/** One line for each element that breaks a rule of WCAG 2.1, level A or AA, in either theme. */
export async function findings({ page }, view) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const lines = [];
  const passes = [["light", ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]]];
  // A theme changes nothing but colours. Firefox's driver cannot change the theme of an open page.
  if (!process.env.FIREFOX) passes.push(["dark", ["color-contrast", "link-in-text-block"]]);
  for (const [colorScheme, runOnly] of passes) {
    await page.emulateMedia({ colorScheme });
    const run = async (runOnly) => (await window.axe.run({ runOnly, resultTypes: ["violations"], preload: false })).violations;
    for (const { id, nodes } of await page.evaluate(run, runOnly)) {
      lines.push(...nodes.map((node) => `${view}, ${colorScheme}: ${id} at ${node.target}: ${node.any[0]?.message ?? node.html}`));
    }
  }
  return lines;
}

/** One browser tab with Raftlab in it. */
export class Lab {
  constructor(page, site) {
    this.page = page;
    this.site = site;
  }

  /** Goes to `#fragment`, and waits until what it names has been drawn. */
  async visit(fragment = "") {
    const address = fragment ? `${this.site}#${fragment}` : this.site;
    // Within one page, `goto` may return while `data-ready` still speaks of the last address.
    if (fragment && this.page.url().split("#")[0] === this.site) await this.page.evaluate(changeFragment, address);
    else await this.page.goto(address);
    await this.ready();
    return this;
  }

  /** Waits until the page has drawn what its address names. */
  ready() {
    return this.page.locator("html[data-ready]").waitFor();
  }

  /** Visits with the rest of the page held back. Resolves to the gzipped bytes that the first frame took. */
  async firstDownload() {
    const addresses = new Set([`${this.site}icon.svg`]);
    this.page.on("response", (response) => addresses.add(response.url()));
    const release = await hold(this.page, /(raftlab-(common|lessons|rest)\.wasm|style\.css)$/);
    await this.visit();
    const bytes = gzippedSize([...addresses]);
    release();
    return bytes;
  }

  /** Opens a scenario as a file, paused at its start. */
  async open(text) {
    await this.click("Open");
    // The driver's own `url()` lags behind the page's, so it could take an earlier change for this one.
    const before = await this.page.evaluate(() => location.href);
    await this.page.getByLabel("A .raft file").setInputFiles({ name: "a.raft", mimeType: "text/plain", buffer: Buffer.from(text) });
    await this.page.waitForFunction((old) => location.href !== old && location.hash.startsWith("#work="), before);
    await this.digest();
    await this.seek("Home");
  }

  button(name, within = this.page) {
    return within.getByRole("button", { name, exact: true });
  }

  /** The page refuses to act on a run that is still being replayed, so this waits for the run first. */
  async click(name, within = this.page) {
    await this.caughtUp();
    await this.button(name, within).first().click();
  }

  tab(name) {
    return this.page.getByRole("tab", { name }).click();
  }

  node(name) {
    return this.page.locator(`[data-node="${name}"]`);
  }

  /** Waits until something under `selector` has the text. */
  sees(text, selector = "body") {
    return this.page.locator(selector, { hasText: text }).first().waitFor();
  }

  /** Does `act`, and waits until the text has been under `selector`. Unlike `sees`, it misses none that is soon replaced. */
  async glimpses(text, selector, act) {
    const watch = ([source, within]) => {
      const [pattern, watched] = [new RegExp(source), { wasSeen: false }];
      const observer = new MutationObserver(() => {
        watched.wasSeen = [...document.querySelectorAll(within)].some(({ textContent }) => pattern.test(textContent));
        if (watched.wasSeen) observer.disconnect();
      });
      observer.observe(document.body, { characterData: true, childList: true, subtree: true });
      return watched;
    };
    const watched = await this.page.evaluateHandle(watch, [text.source, selector]);
    await act();
    await this.page.waitForFunction(({ wasSeen }) => wasSeen, watched, { polling: 50 });
  }

  /** Waits for the simulating that a change has set off, which takes several frames on a busy machine. */
  caughtUp() {
    return this.page.locator(".badge.busy").waitFor({ state: "detached" });
  }

  speed(label) {
    return this.page.getByLabel("Speed", { exact: true }).selectOption({ label });
  }

  /** Pauses, and presses Home, End, PageUp or PageDown on the timeline. */
  async seek(key) {
    await this.caughtUp();
    await this.page.getByRole("slider", { name: "Playhead" }).press(key);
    await this.caughtUp();
  }

  async seconds() {
    await this.caughtUp();
    return Number.parseFloat(await this.page.locator(".transport .clock").textContent());
  }

  digest() {
    return this.page.locator("html[data-digest]").getAttribute("data-digest");
  }

  /** The scenario's text. */
  async text() {
    await this.tab("Scenario");
    await this.page.waitForFunction(() => document.querySelector(".editor textarea")?.value);
    return this.page.getByLabel("Scenario text").inputValue();
  }

  async link() {
    await this.click("Share");
    const link = await this.page.getByLabel("Link", { exact: true }).inputValue();
    await this.page.keyboard.press("Escape");
    return link;
  }
}

/**
 * Returns `it(name, async (lab, newLab) => …, contextOptions)`. The first lab has not visited anything yet, and
 * `newLab(contextOptions)` gives another in a new profile. A console error or a request to another origin fails the test.
 * The option `notInFirefox` gives the reason to skip the test there.
 */
export function suite() {
  let browser;
  let server;
  before(async () => {
    [browser, server] = await Promise.all([launch(), serve()]);
  });
  after(async () => {
    await browser.close();
    server.stop();
  });
  return (name, body, { notInFirefox, ...options } = {}) =>
    test(name, { skip: process.env.FIREFOX && notInFirefox }, async () => {
      const [faults, contexts] = [[], []];
      const newLab = async (own = options) => {
        const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, serviceWorkers: "block", ...own });
        contexts.push(context);
        context.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 60_000));
        context.on("weberror", (error) => faults.push(String(error.error())));
        context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
        context.on("request", (request) => {
          const url = new URL(request.url());
          if (url.protocol.startsWith("http") && url.hostname !== "127.0.0.1") faults.push(`a request to ${url}`);
        });
        return new Lab(await context.newPage(), server.site);
      };
      try {
        await body(await newLab(), newLab);
      } finally {
        await Promise.all(contexts.map((context) => context.close()));
        assert.deepEqual(faults, []);
      }
    });
}
