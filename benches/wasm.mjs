// Compares the engine with bare raft-rs in Chromium, by the processor time of the page's thread.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { launch, serve } from "../tests/browser/support.mjs";
import { compare, FAILOVERS, failovers, HOUR_SECONDS, SWEPT_HOUR, workload } from "./workload.mjs";

const folder = join(process.argv[2], "bench");
writeFileSync(join(folder, "index.html"), "<!doctype html>");
const [browser, { site, stop }] = await Promise.all([launch(), serve(folder)]);
const page = await browser.newPage();
await page.goto(site);
const devtools = await page.context().newCDPSession(page);
await devtools.send("Performance.enable");

async function threadSeconds() {
  const { metrics } = await devtools.send("Performance.getMetrics");
  return metrics.find(({ name }) => name === "ThreadTime").value;
}

/**
 * @param {"bare" | "product" | "sweep"} name
 * @param {number | string} argument
 */
async function timed(name, argument) {
  const before = await threadSeconds();
  const messages = await page.evaluate(
    async ([name, argument]) => {
      const bench = await import("./raftlab-bench.js");
      await bench.default();
      return bench[name](argument);
    },
    [name, argument],
  );
  return { seconds: (await threadSeconds()) - before, messages };
}

console.log(`Chromium ${browser.version()}`);
await compare({
  bare: () => timed("bare", HOUR_SECONDS),
  recorded: () => timed("product", workload(HOUR_SECONDS)),
  sweep: () => timed("sweep", SWEPT_HOUR),
  failovers: () => timed("sweep", failovers(FAILOVERS)),
});
await browser.close();
stop();
