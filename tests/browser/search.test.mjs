import assert from "node:assert/strict";
import { raftlab, suite } from "./support.mjs";

const it = suite();

async function search(lab, start, fields = {}) {
  await lab.page.getByRole("radio", { name: start }).check();
  for (const [label, value] of Object.entries(fields)) {
    const field = lab.page.getByLabel(label, { exact: true });
    // Firefox's driver would add to a number that is there.
    await field.clear();
    await field.fill(value);
  }
  await lab.click("Search");
}

const shrunk = (lab) => lab.page.locator(".found pre").textContent();
const findBugs = (lab) => lab.page.getByRole("link", { name: "Find bugs" }).click();

it("finds a mistake as the command line does, and opens it at the failure", async (lab) => {
  await lab.visit();
  await findBugs(lab);
  await search(lab, "Forget the vote", { Workers: "3" });
  await lab.sees("Election-safety is violated", ".found");
  const native = JSON.parse(raftlab(["search", "-", "--json"], "raftlab 1\ncluster 3\nset mistake forget-vote\n").stdout);
  assert.equal(await shrunk(lab), native.found.scenario);
  await lab.sees(`Elections won ${native.reached.elections}`, ".reached");

  await lab.click("Open at the failure");
  await lab.sees("were both elected leader", ".banner.bad");
  await lab.sees("deliberate mistake forget-vote");
  assert.ok(Math.abs((await lab.seconds()) - native.found.time_us / 1e6) <= 0.001);

  await findBugs(lab);
  assert.equal(await shrunk(lab), native.found.scenario);
});

it("draws the calls of a stale read, in the result and in the playground", async (lab) => {
  await lab.visit("find-bugs");
  await search(lab, "Lease reads");
  await lab.sees("get x", ".found .calls .conflicts");
  await lab.click("Open at the failure");
  await lab.sees("get x", ".banner.bad .calls .conflicts");
});

it("draws the calls when an ordinary run breaks linearizability", async (lab) => {
  await lab.visit();
  await lab.open("raftlab 1\ncluster 3\nput x 1\nput x 2\nget x via @follower1 local\nwait 10ms\n");
  await lab.seek("End");
  await lab.sees("get x", ".banner.bad .calls .conflicts");
  assert.match(await lab.page.locator(".calls .conflicts").allTextContents().then(String), /x=2 ok/);
});

it("survives raft-rs's panics, and points at the known surprise", async (lab) => {
  await lab.visit("find-bugs");
  await search(lab, "Changing members");
  await lab.sees("A node panics", ".found");
  await lab.page.getByRole("link", { name: "See it step by step" }).click();
  await lab.page.waitForFunction(() => document.title.startsWith("A removed leader keeps leading"));
});

it("shows progress, can be cancelled, and reports what a clean search reached", async (lab) => {
  await lab.visit("find-bugs");
  await search(lab, "Nothing wrong", { Runs: "1000000" });
  await lab.sees(/^[1-9][\d,]* of 1,000,000 runs/, ".pace");
  const closed = lab.page.workers().map((worker) => new Promise((done) => worker.once("close", done)));
  assert.ok(closed.length > 0);
  await lab.click("Cancel");
  await lab.sees("Cancelled");
  await Promise.all(closed);

  await search(lab, "Nothing wrong", { Runs: "60" });
  await lab.sees("Nothing found");
  await lab.sees("60 of 60 runs", ".pace");
});

it("searches from the playground's scenario, unless a line of it fails", async (lab) => {
  await lab.visit();
  await lab.open("raftlab 1\ncluster a b\nset reads local\n");
  await findBugs(lab);
  await search(lab, "The playground's scenario");
  assert.match(await shrunk(lab), /cluster a b/);

  await lab.page.getByRole("link", { name: "Playground" }).click();
  await lab.open("raftlab 1\ncluster 3\nexpect leader\n");
  await findBugs(lab);
  await lab.click("Search");
  await lab.sees("In the scenario, line 3", ".complaint");
});

it("reports a typo in the playground's scenario, and does not search the text before it", async (lab) => {
  await lab.visit();
  await lab.page.getByRole("tab", { name: "Scenario" }).click();
  await lab.page.locator(".editor textarea").fill("raftlab 1\ncluster 3\nset reads leas\n");
  await lab.sees("leas", ".banner.bad");
  await findBugs(lab);
  await search(lab, "The playground's scenario", { Runs: "30" });
  await lab.sees(/line 3.* leas\b/, ".progress .complaint");
});

it("says what a result is a search of, whatever the form shows by then", async (lab) => {
  await lab.visit("find-bugs");
  await search(lab, "Nothing wrong", { Runs: "30" });
  await lab.sees("Nothing found");
  await lab.page.getByRole("radio", { name: "Lease reads" }).check();
  await lab.sees("This is a search of “Nothing wrong” on 3 nodes, with seed 1", ".searched");
});

it("keeps going as the command line does, and searches past a finding", async (lab) => {
  await lab.visit("find-bugs");
  await lab.page.getByRole("radio", { name: "Lease reads" }).check();
  await lab.page.getByRole("checkbox", { name: "membership" }).check();
  await lab.page.getByRole("checkbox", { name: "Keep going" }).check();
  await search(lab, "Lease reads", { Runs: "150" });
  await lab.sees("2 distinct findings");
  const options = ["--runs", "150", "--faults", "crash,pause,network,disk,clock,membership", "--keep-going"];
  const native = JSON.parse(raftlab(["search", "-", "--json", ...options], "raftlab 1\ncluster 3\nset reads lease\n").stdout);
  const scenarios = native.findings.map((finding) => finding.scenario);
  assert.deepEqual(await lab.page.locator(".found pre").allTextContents(), scenarios);

  const [first, second] = native.findings;
  await lab.click(`Ignore ${first.ignore} and search again`);
  await lab.sees(`Found in run ${second.run}`);
  await lab.sees(`Ignored ${first.ignore}, in ${first.runs} run`);
  assert.equal(await lab.page.getByLabel("Ignore", { exact: true }).inputValue(), first.ignore);

  await search(lab, "Lease reads", { Ignore: "leese" });
  await lab.sees("leese names no finding", ".progress .complaint");
});

it("says what was not judged, in the playground and in a search from it", async (lab) => {
  await lab.visit();
  await lab.open("raftlab 1\nset etcd 3.4\ncluster a\nwait until settled\nwait 1s\na$ etcdctl --endpoints @a.client get k --consistency=s\n");
  await lab.seek("Home");
  await lab.sees("Safety holds", ".badge");
  await lab.seek("End");
  await lab.sees("Safety not fully judged", ".badge");
  await lab.page.getByText("What was not judged, and why").click();
  await lab.sees("--consistency=s", ".unjudged p");

  await findBugs(lab);
  await search(lab, "The playground's scenario", { Runs: "3" });
  await lab.sees("Nothing found in what was judged");
  await lab.sees("--consistency=s", ".progress .banner");
});
