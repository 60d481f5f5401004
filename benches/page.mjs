// Measures the page's processor time, from Chromium's own trace of its main thread.

import { readFileSync } from "node:fs";
import { Lab, launch, serve } from "../tests/browser/support.mjs";
import { HOUR_SECONDS, quantile, workload } from "./workload.mjs";

const PAINTING = ["PrePaint", "Paint", "Layerize", "Commit"];

const [browser, { site, stop }] = await Promise.all([launch(), serve()]);
const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, serviceWorkers: "block" });
context.setDefaultTimeout(120_000);
const page = await context.newPage();
const lab = new Lab(page, site);

/**
 * The milliseconds of each task on the main thread while `act` runs, and of those that drew a frame.
 * @param {() => Promise<unknown>} act
 */
async function traced(act) {
  await browser.startTracing(page, { categories: ["devtools.timeline", "disabled-by-default-devtools.timeline"] });
  await act();
  const events = JSON.parse(await browser.stopTracing()).traceEvents;
  const draws = events.filter(({ name }) => name === "FireAnimationFrame");
  const all = events.filter(({ name, pid, tid, tdur }) => name === "RunTask" && pid === draws[0].pid && tid === draws[0].tid && tdur);
  const paints = events.filter(({ name, pid, tid, tdur }) => PAINTING.includes(name) && pid === draws[0].pid && tid === draws[0].tid && tdur);
  const within = (task) => (event) => task.ts <= event.ts && event.ts < task.ts + task.dur;
  const frames = all.filter((task) => draws.some(within(task)));
  const outermost = (some) => some.filter((event) => !some.some((other) => other !== event && within(other)(event)));
  const painting = (task) => outermost(paints.filter(within(task))).reduce((sum, { tdur }) => sum + tdur, 0);
  return {
    tasks: all.map(({ tdur }) => tdur / 1000),
    frames: frames.map((task) => ({ whole: task.tdur / 1000, unpainted: (task.tdur - painting(task)) / 1000 })),
    pid: draws[0].pid,
  };
}

/** @param {number[]} tasks */
function total(tasks) {
  const seconds = tasks.reduce((sum, task) => sum + task) / 1000;
  return `${seconds.toFixed(2)} s, longest task ${quantile(tasks, 1).toFixed(0)} ms`;
}

/** @param {{ whole: number, unpainted: number }[]} frames */
function spread(frames) {
  const shares = (times) => `median ${quantile(times, 0.5).toFixed(1)} ms, 95% under ${quantile(times, 0.95).toFixed(1)} ms`;
  const [unpainted, whole] = [frames.map((frame) => frame.unpainted), frames.map((frame) => frame.whole)];
  return `${frames.length} frames; script and layout: ${shares(unpainted)}; with painting: ${shares(whole)}`;
}

async function anHour() {
  const opening = await traced(() => lab.open(workload(HOUR_SECONDS)));
  console.log(`opening the hour: ${total(opening.tasks)}`);

  // The timeline extends past the hour. Stay within the hour, or the page would simulate more.
  const needle = async (key) => {
    await lab.seek(key);
    await page.waitForTimeout(200);
    return page.locator("#timeline .knob").boundingBox();
  };
  const [start, end] = [await needle("Home"), await needle("End")];
  const moveTo = (share) => page.mouse.move(start.x + 6 + (end.x - start.x) * 0.99 * share, start.y + 6);
  const scrubbing = await traced(async () => {
    await moveTo(0.5);
    await page.mouse.down();
    // Jump far in both directions. The browser hands each move to the page as part of a frame.
    for (let jump = 0; jump < 200; jump++) await moveTo((jump * 0.618) % 1);
    await page.mouse.up();
  });
  console.log(`scrubbing: ${spread(scrubbing.frames.toSorted((a, b) => b.whole - a.whole).slice(0, 200))}`);
  const kilobytes = readFileSync(`/proc/${opening.pid}/status`, "utf8").match(/RssAnon:\s*(\d+)/)[1];
  console.log(`holding the hour: ${(kilobytes / 1024).toFixed(0)} MB private to the tab's process`);

  await lab.seek("End");
  await lab.seek("PageDown");
  const before = await lab.digest();
  const branching = await traced(async () => {
    await lab.click("Write");
    await page.waitForFunction((old) => (document.documentElement.dataset.digest ?? old) !== old, before, { polling: 100 });
  });
  console.log(`branching at ${await lab.seconds()} s: ${total(branching.tasks)}`);
}

async function nineNodes() {
  await lab.open("raftlab 1\ncluster 9\nload 100/s\nwait 5s\n");
  for (const speed of ["Speed: auto", "1/50 speed", "Real time"]) {
    await lab.seek("End");
    await lab.speed(speed);
    await lab.click("Play");
    const { frames } = await traced(() => page.waitForTimeout(10_000));
    console.log(`nine nodes under load 100/s (${speed}): ${spread(frames)}`);
  }
}

console.log(`before the first frame: ${((await lab.firstDownload()) / 1000).toFixed(0)} KB gzipped`);
await anHour();
await nineNodes();
await browser.close();
stop();
