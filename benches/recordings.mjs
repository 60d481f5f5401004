// Measures the processor time of opening 10 MB and 100 MB of events and of logs, in a native build.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { program, timed } from "./timed.mjs";
import { HOUR_SECONDS, quantile, workload } from "./workload.mjs";

const MEGABYTE = 1_000_000;
const recorded = execFileSync(program, ["record"], { input: workload(HOUR_SECONDS), encoding: "utf8", maxBuffer: 2 ** 29 });

/**
 * The first lines of the workload's recording, up to this size.
 * @param {number} bytes
 */
function events(bytes) {
  return recorded.slice(0, recorded.lastIndexOf("\n", bytes));
}

/**
 * The same events, in one file for each node. The clocks are a second apart, which hardly changes
 * the length of the lines.
 * @param {number} bytes
 */
function skewedEvents(bytes) {
  const lines = events(bytes).split("\n");
  return [1, 2, 3, 4, 5].map((node) =>
    lines
      .filter((line) => line.includes(`"node":"n${node}"`))
      .map((line) => line.replace(/\d+/, (micros) => String(Number(micros) + node * 1_000_000)))
      .join("\n"),
  );
}

/**
 * Three real members' logs of a rolling restart, repeated every ten minutes with ever higher terms.
 * @param {number} bytes
 */
function logs(bytes) {
  const texts = [0, 1, 2].map((member) => readFileSync(new URL(`../tests/report/logs/rolling-restart/infra${member}.log`, import.meta.url), "utf8"));
  const length = Math.floor(bytes / texts.join("").length);
  /** @type {(text: string, round: number) => string} */
  const later = (text, round) =>
    text
      .replace(/(?<="ts":")[^"]+/g, (time) => new Date(Date.parse(time) + round * 600_000).toISOString())
      .replace(/(?<=term:? )\d+/gi, (term) => String(Number(term) + round * 10));
  return texts.map((text) => Array.from({ length }, (_, round) => later(text, round)).join(""));
}

/** @type {Record<string, (bytes: number) => string[]>} */
const INPUTS = { "events in one file": (bytes) => [events(bytes)], "events in five skewed files": skewedEvents, "etcd's logs": logs };

const folder = mkdtempSync(join(tmpdir(), "raftlab-bench-"));
for (const [name, make] of Object.entries(INPUTS)) {
  const [small, large] = [10, 100].map((megabytes) => {
    const paths = make(megabytes * MEGABYTE).map((text, place) => {
      const path = join(folder, `${place}.log`);
      writeFileSync(path, text);
      return path;
    });
    const runs = [1, 2, 3].map(() => timed(["open", ...paths], ""));
    const seconds = quantile(runs.map((run) => run.seconds), 0.5);
    console.log(`${name}, ${megabytes} MB: ${seconds.toFixed(2)} s, ${runs[0].megabytes.toFixed(0)} MB of memory`);
    return seconds;
  });
  console.log(`ten times the input takes ${(large / small).toFixed(1)}x as long`);
}
rmSync(folder, { recursive: true });
