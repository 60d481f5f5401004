// Times 1,000 failovers in the Measure view. Run scripts/build first.

import assert from "node:assert/strict";
import { Lab, launch, packed, serve } from "../tests/browser/support.mjs";
import { FAILOVERS as RUNS, failovers } from "./workload.mjs";

const ROUNDS = 5;

/**
 * Runs in the page, and times from the click to the frame after the last run. Each click starts new
 * workers.
 * @returns {Promise<{ seconds: number, longestFrameMs: number }>}
 */
async function measure() {
  const frame = () => new Promise(requestAnimationFrame);
  const start = performance.now();
  document.querySelector(".measure [type=submit]").click();
  let [last, longestFrameMs] = [start, 0];
  do {
    await frame();
    longestFrameMs = Math.max(longestFrameMs, performance.now() - last);
    last = performance.now();
  } while (document.getElementById("measure-status").textContent === "Measuring…");
  return { seconds: (last - start) / 1000, longestFrameMs };
}

const [browser, server] = await Promise.all([launch(), serve()]);
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
const lab = await new Lab(page, server.site).visit(packed(failovers(1), "measure"));
await lab.sees(/^Measured$/, "h3");
await page.getByLabel("Seeds").fill(String(RUNS));
const rounds = [];
for (let round = 0; round < ROUNDS; round++) {
  rounds.push(await page.evaluate(measure));
  const [samples, unfinished] = await page.locator(".measure td").allTextContents();
  assert.deepEqual([samples, unfinished], [RUNS.toLocaleString("en"), "0"]);
}
const seconds = rounds.map((round) => round.seconds).sort((one, other) => one - other);
const cores = await page.evaluate(() => navigator.hardwareConcurrency);
console.log(
  `${RUNS} failovers of five nodes with a tick of 1 ms, on ${cores} cores: median ${seconds[ROUNDS >> 1].toFixed(2)} s, ` +
    `slowest ${seconds.at(-1).toFixed(2)} s (target: 5 s). Longest frame: ${Math.round(Math.max(...rounds.map((round) => round.longestFrameMs)))} ms`,
);
await browser.close();
server.stop();
