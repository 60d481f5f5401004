// Measures a search's runs per second in the page, with one worker and with two. Run scripts/build
// first.

import { Lab, launch, serve } from "../tests/browser/support.mjs";

const RUNS = 5000;
const ROUNDS = 3;

/**
 * Times from the click to the verdict, which includes loading the workers.
 * @param {Lab} lab
 * @param {number} workers
 * @returns {Promise<number>}
 */
async function runsPerSecond(lab, workers) {
  await lab.page.getByLabel("Workers", { exact: true }).fill(String(workers));
  const start = performance.now();
  await lab.click("Search");
  await lab.sees("Searching");
  await lab.page.waitForFunction(() => document.querySelector(".progress h2")?.textContent === "Nothing found");
  return (1000 * RUNS) / (performance.now() - start);
}

const [browser, server] = await Promise.all([launch(), serve()]);
const lab = await new Lab(await browser.newPage(), server.site).visit("find-bugs");
await lab.page.getByRole("radio", { name: "Nothing wrong" }).check();
await lab.page.getByLabel("Runs", { exact: true }).fill(String(RUNS));
for (const workers of [1, 2]) {
  let best = 0;
  for (let round = 0; round < ROUNDS; round++) best = Math.max(best, await runsPerSecond(lab, workers));
  console.log(`${workers} of ${await lab.page.evaluate(() => navigator.hardwareConcurrency)} cores: ${Math.round(best)} runs/s`);
}
await browser.close();
server.stop();
