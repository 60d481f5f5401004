// Times the page from choosing logs or events to a recording that is wholly open. Run scripts/build first.
//
//     node benches/recordings-page.mjs [MEGABYTES...]

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Lab, launch, serve } from "../tests/browser/support.mjs";

const MEMBERS = ["bb673e9711be8fb6", "7ed792281d962ad3", "3758d51ef1afcf1e"];
const START_MS = Date.UTC(2026, 0, 1);

/** @typedef {(round: number) => [file: string, line: object][]} Round */

/**
 * A minute of three etcd members: an election, and then complaints of a slow disk.
 * @type {Round}
 */
function logs(round) {
  const [term, leader] = [round + 2, MEMBERS[round % 3]];
  /** @type {(id: string, ms: number, msg: string, more?: object) => [string, object]} */
  const line = (id, ms, msg, more = {}) => {
    const ts = new Date(START_MS + round * 60_000 + ms).toISOString();
    return [`${id}.log`, { level: "info", ts, caller: "raft/raft.go:706", msg, ...more }];
  };
  const slow = { took: "312.4ms", "expected-duration": "100ms", request: `key:"/registry/leases/kube-node-lease/node-${round}"` };
  return [
    line(leader, 0, `${leader} is starting a new election at term ${term - 1}`),
    line(leader, 1, `${leader} became candidate at term ${term}`),
    ...MEMBERS.filter((id) => id !== leader).flatMap((id) => [
      line(id, 2, `${id} became follower at term ${term}`),
      line(id, 3, `${id} [logterm: ${term - 1}, index: 9, vote: 0] cast MsgVote for ${leader} [logterm: ${term - 1}, index: 9] at term ${term}`),
      line(leader, 4, `${leader} received MsgVoteResp from ${id} at term ${term}`),
    ]),
    line(leader, 5, `${leader} became leader at term ${term}`),
    ...MEMBERS.map((id) => line(id, 6, `raft.node: ${id} elected leader ${leader} at term ${term}`)),
    ...Array.from({ length: 30 }, (_, turn) => line(MEMBERS[turn % 3], 1_900 * (turn + 1), "apply request took too long", slow)),
  ];
}

/**
 * One write to five nodes, with a new leader for every thousandth.
 * @type {Round}
 */
function events(round) {
  const [index, term] = [round + 1, Math.floor(round / 1_000) + 1];
  const nodes = [0, 1, 2, 3, 4].map((place) => `n${(term + place) % 5}`);
  const [leader, ...followers] = nodes;
  /** @type {(node: string, to: string, type: string) => object[]} */
  const message = (node, to, type) => {
    const id = `${index}-${node}-${to}`;
    return [{ node, event: "send", id, to, type, term }, { node: to, event: "receive", id }];
  };
  /** @type {(node: string) => object} */
  const append = (node) => ({ node, event: "append", index, term, data: `x=${index}` });
  const roles = round % 1_000 ? [] : nodes.map((node) => ({ node, event: "state", term, role: node === leader ? "leader" : "follower" }));
  return [
    ...roles,
    append(leader),
    ...followers.flatMap((node) => [...message(leader, node, "AppendEntries"), append(node), ...message(node, leader, "AppendEntriesReply")]),
    ...nodes.flatMap((node) => [{ node, event: "commit", index }, { node, event: "apply", index }]),
  ].map((event, place) => ["events.jsonl", { t_us: round * 10_000 + place * 100, ...event }]);
}

/**
 * Writes files of about this size in total, and returns their paths.
 * @param {string} folder
 * @param {Round} make
 * @param {number} megabytes
 */
function write(folder, make, megabytes) {
  /** @type {Record<string, string[]>} */
  const files = {};
  for (let [round, bytes] = [0, 0]; bytes < megabytes * 1e6; round++) {
    for (const [name, line] of make(round)) {
      const text = `${JSON.stringify(line)}\n`;
      files[name] ??= [];
      files[name].push(text);
      bytes += text.length;
    }
  }
  for (const [name, lines] of Object.entries(files)) writeFileSync(join(folder, name), lines.join(""));
  return Object.keys(files).map((name) => join(folder, name));
}

/**
 * The most memory that a tab's process has held, with its worker, in megabytes.
 * @param {import("playwright-core").Browser} browser
 */
async function peakMemory(browser) {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  const tabs = processInfo.filter(({ type }) => type === "renderer");
  return Math.max(...tabs.map(({ id }) => readFileSync(`/proc/${id}/status`, "utf8").match(/VmHWM:\s*(\d+)/)[1] / 1024));
}

const given = process.argv.slice(2).map(Number).filter(Boolean);
const [folder, server] = [mkdtempSync(join(tmpdir(), "raftlab-bench-")), await serve()];
for (const make of [logs, events]) {
  for (const megabytes of given.length ? given : [10, 100]) {
    const paths = write(folder, make, megabytes);
    // Each case gets a new browser, because a process's peak memory never goes down.
    const browser = await launch();
    const page = await browser.newPage({ serviceWorkers: "block" });
    page.setDefaultTimeout(0);
    await new Lab(page, server.site).visit("recordings");
    const tasks = await page.evaluateHandle(() => {
      const lengths = [];
      new PerformanceObserver((list) => lengths.push(...list.getEntries().map(({ duration }) => duration))).observe({ type: "longtask" });
      return lengths;
    });
    const start = performance.now();
    const seconds = () => ((performance.now() - start) / 1000).toFixed(1);
    await page.locator(".welcome input[type=file]").setInputFiles(paths);
    const shown = await page.locator(".recording, .intake[role=alert]").innerText();
    if (!shown.startsWith("Recording")) throw new Error(shown);
    const playable = seconds();
    await page.locator(".badge.busy").waitFor({ state: "detached" });
    const whole = seconds();
    const longest = Math.max(50, ...(await tasks.jsonValue())).toFixed(0);
    const peak = (await peakMemory(browser)).toFixed(0);
    console.log(`${megabytes} MB of ${make.name}: shown in ${playable} s, whole in ${whole} s; ${peak} MB at most; no task over ${longest} ms`);
    await browser.close();
  }
}
rmSync(folder, { recursive: true });
server.stop();
