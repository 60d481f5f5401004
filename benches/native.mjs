// Compares the processor time of the engine with that of bare raft-rs, in a native build.

import { timed } from "./timed.mjs";
import { compare, FAILOVERS, failovers, HOUR_SECONDS, quantile, SWEPT_HOUR, workload } from "./workload.mjs";

const SEARCH_RUNS = 500;

const hour = await compare({
  bare: () => timed([String(HOUR_SECONDS)], ""),
  recorded: () => timed([], workload(HOUR_SECONDS)),
  sweep: () => timed(["sweep"], SWEPT_HOUR),
  search: () => timed(["search", String(SEARCH_RUNS)], "raftlab 1\ncluster 5\n"),
  failovers: () => timed(["sweep"], failovers(FAILOVERS)),
});
const long = [1, 2, 3].map(() => timed([], workload(10 * HOUR_SECONDS)));
const seconds = quantile(long.map((run) => run.seconds), 0.5);
console.log(`ten hours: ${seconds.toFixed(2)} s, ${(seconds / hour).toFixed(1)}x one hour, ${long[0].megabytes.toFixed(0)} MB`);
