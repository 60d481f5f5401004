// The workloads that the benchmarks share, and the printing of their results.

export const HOUR_SECONDS = 3600;
export const FAILOVERS = 1000;
const ROUNDS = 21;

/**
 * Five nodes under ten writes a second, one of them isolated for 10 s of every 20.
 * @param {number} seconds
 */
export function workload(seconds) {
  const rounds = Array.from({ length: seconds / 20 }, (_, round) => `isolate n${(round % 5) + 1}\nwait 10s\nheal\nwait 10s\n`);
  return `raftlab 1\ncluster 5\nset latency 1ms..10ms\nload 10/s\n${rounds.join("")}`;
}

/** An hour of that workload, as an experiment of one run. */
export const SWEPT_HOUR = workload(HOUR_SECONDS).replace("cluster", "seeds 1\ncluster");

/**
 * Five nodes with a tick of 1 ms elect a leader, lose it, and elect another.
 * @param {number} runs
 */
export function failovers(runs) {
  return `raftlab 1
seeds ${runs}
cluster 5
set tick 1ms
set heartbeat 75ms
set election-timeout 150ms..300ms
wait until settled
wait 0ms..75ms
crash @leader
measure failover wait until leader within 30s
`;
}

/**
 * @param {number[]} values
 * @param {number} share From 0 for the least to 1 for the greatest.
 */
export function quantile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.round((values.length - 1) * share)];
}

/** @typedef {{ seconds: number, messages: number }} Timing */
/** @typedef {() => Timing | Promise<Timing>} Timed */

/**
 * Runs the parts by turns, so that they meet the same load on the machine, and prints the medians.
 * @param {{ bare: Timed, recorded: Timed, sweep: Timed, search?: Timed, failovers: Timed }} parts
 * @returns {Promise<number>} The seconds that the recorded run takes.
 */
export async function compare(parts) {
  /** @type {Record<string, Timing[]>} */
  const timings = Object.fromEntries(Object.keys(parts).map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, timed] of Object.entries(parts)) timings[name].push(await timed());
  }
  /** @param {string} name */
  const seconds = (name) => quantile(timings[name].map((run) => run.seconds), 0.5);
  /** @param {Timing} run */
  const each = (run) => run.seconds / run.messages;
  for (const [name, runs] of Object.entries(timings)) {
    if (name === "failovers") {
      console.log(`${FAILOVERS} failovers with a tick of 1 ms: ${seconds(name).toFixed(2)} s on one core`);
      continue;
    }
    const nanoseconds = (seconds(name) / runs[0].messages) * 1e9;
    const ratios = runs.map((run, round) => each(run) / each(timings.bare[round]));
    const [low, median, high] = [0.25, 0.5, 0.75].map((share) => quantile(ratios, share).toFixed(2));
    const ratio = name === "bare" ? "the floor" : `${median}x the floor; half of the rounds gave ${low} to ${high}`;
    console.log(`${name}: ${runs[0].messages} messages in ${seconds(name).toFixed(2)} s, ${nanoseconds.toFixed(0)} ns each, ${ratio}`);
  }
  return seconds("recorded");
}
