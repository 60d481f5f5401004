// The playground, by real clicks.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root, suite } from "./support.mjs";

const it = suite();
const scenario = (name) => readFileSync(join(root, `tests/scenarios/${name}.raft`), "utf8");

async function running(lab) {
  await lab.visit();
  await lab.speed("Real time");
  await lab.sees("Writes can commit", ".sentence");
  return lab.page.locator(".node.leader").getAttribute("data-node");
}

/** Waits until `count` logs show the entry as committed. */
function committed(lab, label, count) {
  return lab.page.locator(".entry.committed", { hasText: label }).nth(count - 1).waitFor();
}

async function actOn(lab, node, action) {
  await lab.node(node).click();
  await lab.click(action, lab.page.locator(".actions"));
}

it("crashing the leader gets another elected", async (lab) => {
  const first = await running(lab);
  assert.equal(await lab.page.locator(".node").count(), 5);
  await lab.click("Crash");
  await lab.page.locator(`.node.leader:not([data-node="${first}"])`).waitFor();
  assert.match(await lab.node(first).getAttribute("aria-label"), /Crashed/);
  assert.match(await lab.text(), new RegExp(`^crash ${first}$`, "m"));
});

it("a write commits everywhere, and reaches a node's store", async (lab) => {
  await running(lab);
  await lab.click("Write");
  await committed(lab, "x=1", 5);
  await actOn(lab, "n4", "More…");
  await lab.page.getByRole("row", { name: "x 1", exact: true }).waitFor();
});

it("after a split and a heal, the minority's entry is replaced", async (lab) => {
  await lab.visit();
  await lab.open("raftlab 1\ncluster 5\nset check-quorum off\ncampaign n1\nwait 1s\n");
  await lab.seek("End");
  await lab.speed("Real time");
  await lab.click("Play");

  // A stroke with n1 and n2 on one side.
  const middle = async (...names) => {
    const boxes = await Promise.all(names.map((name) => lab.node(name).locator(".body").boundingBox()));
    const mean = (of) => boxes.reduce((sum, box) => sum + of(box), 0) / boxes.length;
    return [mean((box) => box.x + box.width / 2), mean((box) => box.y + box.height / 2)];
  };
  const [[x1, y1], [x2, y2]] = [await middle("n5", "n1"), await middle("n2", "n3")];
  await lab.page.mouse.move(x1 - (x2 - x1) / 5, y1 - (y2 - y1) / 5);
  await lab.page.mouse.down();
  await lab.page.mouse.move(x2, y2, { steps: 4 });
  await lab.page.mouse.up();
  await lab.sees("2 of 5 · no quorum");

  await actOn(lab, "n1", "Write here");
  await lab.page.locator('[data-log="n2"] .entry:not(.committed)', { hasText: "x=1" }).waitFor();
  await lab.sees("n1 still thinks it leads term 1", ".sentence");
  await actOn(lab, "n4", "Write here");
  await committed(lab, "x=2", 3);
  await lab.click("Heal network");
  await committed(lab, "x=2", 5);
  assert.equal(await lab.page.locator(".entry", { hasText: "x=1" }).count(), 0);
});

it("a learner is added and promoted, and a voter removed", async (lab) => {
  const leader = await running(lab);
  await lab.tab("Inspector");
  await lab.click("Add learner");
  await lab.page.locator('[data-node="n6"][aria-label*="Learner"]').waitFor();
  await actOn(lab, "n6", "More…");
  await lab.click("Promote");
  await lab.sees("6 of 6 voters up · 4 needed");
  const leaver = leader === "n2" ? "n3" : "n2";
  await actOn(lab, leaver, "More…");
  await lab.click("Remove");
  await lab.sees("5 of 5 voters up · 3 needed");
  assert.match(await lab.node(leaver).getAttribute("aria-label"), /not a member/);
});

it("the quorum-lost example shows the term climb and the recovery", async (lab) => {
  await lab.visit();
  await lab.click("Open");
  await lab.page.getByRole("link", { name: "Quorum lost: the survivor's term climbs" }).click();
  await lab.node("infra0").waitFor();
  await lab.digest();
  await lab.seek("End");
  await lab.sees(/infra\d leads term (39|4[0-3])\./, ".sentence");
  await lab.seek("PageDown");
  await lab.sees("1 of 3 voters are running, and it takes 2", ".sentence");
});

it("a violation stops playback, and marks its nodes", async (lab) => {
  await lab.visit();
  await lab.open(scenario("mistake-forget-vote"));
  await lab.speed("100× speed");
  await lab.click("Play");
  await lab.sees("Violation of election-safety", "[role=alert]");
  await lab.button("Play").waitFor();
  assert.equal(await lab.page.locator(".node.blamed").count(), 2);
  await lab.sees("Deliberate mistake: forget-vote");
});

it("a panic in raft-rs is a crashed node, and the run goes on", async (lab) => {
  await lab.visit();
  await lab.open(scenario("wiped-follower-panic"));
  await lab.seek("End");
  const panicked = lab.page.locator(".node.panicked");
  // Firefox's driver makes two single clicks of a double one.
  await (process.env.FIREFOX ? panicked.press("Enter") : panicked.dblclick());
  await lab.sees("is out of range", ".inspector");
  await lab.click("Write");
  await lab.speed("Real time");
  await lab.click("Play");
  await lab.sees(/x=\d ok/, "#timeline");
});

it("settings start a cluster of another size, and refuse nonsense", async (lab) => {
  await lab.visit();
  await lab.click("Settings");
  await lab.page.getByLabel("Nodes", { exact: true }).fill("a b c");
  await lab.page.getByLabel("Heartbeat").fill("0ms");
  await lab.click("Start a new run");
  await lab.sees("Nothing was changed", ".complaint");
  await lab.page.getByLabel("Heartbeat").fill("50ms");
  await lab.click("Start a new run");
  assert.equal(await lab.text(), "raftlab 1\ncluster a b c\nset heartbeat 50ms\n");
});

it("settings keep the title in a new run, and a text with a typo in a rerun", async (lab) => {
  await lab.visit();
  await lab.open("raftlab 1\ntitle Mine\ncluster 3\nwait 1s\n");
  const typed = `${await lab.text()}heal\ncrsh n1\n`;
  await lab.page.getByLabel("Scenario text").fill(typed);
  await lab.click("Settings");
  await lab.click("Rerun this scenario");
  await lab.sees("The text in the Scenario tab has a mistake. Line 6", ".complaint");
  await lab.page.keyboard.press("Escape");
  assert.equal(await lab.text(), typed);
  await lab.click("Settings");
  await lab.click("Start a new run");
  assert.equal(await lab.text(), 'raftlab 1\ntitle "Mine"\ncluster 3\n');
});

it("a log of ten thousand entries can be read anywhere", async (lab) => {
  await lab.visit("open=examples/3-long-log");
  await lab.digest();
  await lab.seek("End");
  await committed(lab, "=11000", 1);
  await lab.page.getByLabel("Show from index").fill("9500");
  await committed(lab, "=9500", 8);
  // Firefox's driver would add to the number that is there.
  await lab.page.getByLabel("Show from index").clear();
  await lab.page.getByLabel("Show from index").fill("1");
  await lab.sees("snapshot to #", ".entry.snapshot");
});

it("a side on which a leader commits is not said to lack a quorum", async (lab) => {
  await lab.visit();
  await lab.open(readFileSync(join(root, "tests/sentences/status-split-brain.raft"), "utf8"));
  await lab.seek("End");
  await lab.sees("That is not legal", ".sentence");
  await lab.sees("1 of 1 · quorum", ".island");
  assert.equal(await lab.page.locator(".island.minority").count(), 0);
});
