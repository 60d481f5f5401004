// Going back, asking why, and editing the scenario.

import assert from "node:assert/strict";
import { suite } from "./support.mjs";

const it = suite();
const FAILOVER = `raftlab 1
cluster 3   # typed by hand

campaign n1
wait 1s
put x 1
wait 1s
crash n1
wait 5s
`;

async function opened(lab, text = FAILOVER) {
  await lab.visit();
  await lab.open(text);
}

async function jump(lab, landmark, way) {
  await lab.page.getByLabel("What to jump to").selectOption({ label: landmark });
  await lab.click(`Jump to the ${way}`);
  await lab.caughtUp();
}

const tick = (lab, text) => lab.page.locator("#timeline .time").getByText(text, { exact: true });

it("dragging the timeline moves every panel", async (lab) => {
  await opened(lab);
  const over = async (text) => {
    const box = await tick(lab, text).boundingBox();
    await lab.page.mouse.move(box.x + box.width / 2 - 20, box.y + 5);
  };
  await over("6s");
  await lab.page.mouse.down();
  await lab.sees("n1, the leader, crashes", ".story");
  await over("1s");
  await lab.page.mouse.up();
  await lab.sees("n1 leads term 1", ".sentence");
  assert.ok(Math.abs((await lab.seconds()) - 0.85) < 0.1);
  assert.doesNotMatch(await lab.page.locator(".story").textContent(), /crashes/);
  assert.equal(await lab.page.locator(".entry", { hasText: "x=1" }).count(), 0);
  await lab.tab("Scenario");
  await lab.sees("wait 1s", ".line.current");
});

it("stepping, jumping and zooming", async (lab) => {
  await opened(lab);
  await jump(lab, "fault", "next");
  await lab.sees("No leader", ".sentence");
  const crash = await lab.seconds();
  await lab.click("‹ Event");
  await lab.sees("n1 leads term 1", ".sentence");
  await lab.click("Event ›");
  assert.equal(await lab.seconds(), crash);
  await jump(lab, "election", "next");
  await lab.sees(/n[23] leads term/, ".sentence");
  await jump(lab, "commit", "previous");
  assert.ok((await lab.seconds()) < 1.1);
  await jump(lab, "violation", "next");
  await lab.sees("There is no later violation");

  for (let times = 0; times < 4; times++) await lab.click("Zoom in");
  await lab.page.locator("#timeline .hop").first().waitFor({ state: "attached" });
  for (let times = 0; times < 10; times++) await lab.click("Zoom out");
  await tick(lab, "1h").waitFor();
});

it("acting in the past branches, and can be undone and redone", async (lab) => {
  await opened(lab);
  await jump(lab, "commit", "next");
  await lab.click("Isolate");
  const branches = lab.page.getByLabel("Branch", { exact: true });
  await branches.waitFor();
  const branched = await lab.text();
  assert.match(branched, /# typed by hand\n\ncampaign n1\nwait [\d.]+[mu]?s\nisolate n1\n$/);
  await branches.selectOption({ label: "Branch: main" });
  assert.equal(await lab.text(), FAILOVER);
  await lab.click("Undo");
  await branches.waitFor({ state: "detached" });
  await lab.click("Redo");
  await branches.selectOption({ index: 1 });
  assert.equal(await lab.text(), branched);
});

async function whatIf(lab, setting, value) {
  await lab.click("What if…");
  await lab.page.getByLabel("Setting to change").selectOption({ label: setting });
  const field = lab.page.getByRole("dialog").getByLabel(setting, { exact: true });
  await (setting === "Deliberate mistake" ? field.selectOption(value) : field.fill(value));
  await lab.click("Compare");
}

it("what if shows both runs, where they part and how long each could not write", async (lab) => {
  await opened(lab);
  await whatIf(lab, "Election timeout", "200ms");
  await lab.sees(/write for [12]\.\d+s, and with election-timeout 200ms for \d+ms\. The runs part at 2\./, ".comparison");
  assert.equal(await lab.page.locator("#timeline .parting").count(), 1);
  await lab.click("Go on in that run");
  assert.match(await lab.text(), /^set election-timeout 200ms$/m);
});

it("a second what if replaces the first, and the comparison can be stopped", async (lab) => {
  await opened(lab, "raftlab 1\ncluster 3\nset mistake forget-vote\nwait 5s\n");
  const questions = [
    ["Election timeout", "200ms", "election-timeout 200ms"],
    ["Election timeout", "3s", "election-timeout 3s"],
    ["Deliberate mistake", "none", "mistake none"],
  ];
  for (const [setting, value, label] of questions) {
    await whatIf(lab, setting, value);
    await lab.sees(`and with ${label} for`, ".comparison");
    await lab.sees(`What if: ${label}`, "#timeline");
  }
  await lab.click("Stop comparing");
  await lab.page.locator(".comparison").waitFor({ state: "detached" });
});

it("after Crash on the leader, what if crashes the other run's leader", async (lab) => {
  await opened(lab, "raftlab 1\ncluster 5\nwait 2.5s\n");
  await lab.seek("End");
  await lab.click("Crash");
  await whatIf(lab, "Election timeout", "3s");
  await lab.sees("the other run first waits until it has one", ".comparison");
  await lab.click("Go on in that run");
  await lab.seek("End");
  await lab.sees("the leader, crashes", ".story");
});

it("a link opens between two crashes of one instant", async (lab, newLab) => {
  await opened(lab, "raftlab 1\ncluster 5\nwait 2s\ncrash n1\ncrash n2\n");
  await jump(lab, "fault", "next");
  const other = await (await newLab()).visit(new URL(await lab.link()).hash.slice(1));
  await other.sees("4 of 5 voters up");
  assert.doesNotMatch(await other.node("n2").getAttribute("aria-label"), /Crashed/);
});

it("main keeps the election that was watched, and a deleted branch comes back", async (lab) => {
  await opened(lab, "raftlab 1\ncluster 3\ncampaign n1\nwait 1s\n");
  await lab.seek("End");
  await lab.click("Crash");
  await lab.speed("10× speed");
  await lab.click("Play");
  await lab.sees(/n[23] leads term/, ".sentence");
  await jump(lab, "fault", "previous");
  await lab.click("Write");
  const branched = await lab.text();
  await lab.click("Delete this branch");
  await lab.seek("End");
  await lab.sees(/n[23] leads term/, ".sentence");
  await lab.click("Undo", lab.page.locator(".notice", { hasText: "is deleted" }));
  assert.equal(await lab.text(), branched);
  assert.equal(await lab.page.locator(".notice").count(), 0);
});

it("a story line opens to its reason, and an entry to its journey", async (lab) => {
  await opened(lab);
  await lab.seek("End");
  await lab.page.getByLabel("Every vote and rejection").check();
  await lab.page.getByRole("button", { name: /n2 votes for n1 in term 1/ }).click();
  await lab.sees("It remembers no other vote in term 1", ".why");
  await lab.page.getByTitle(/^n2 #2: x=1/).click();
  await lab.sees("Committed. Held by", ".inspector");
  assert.ok((await lab.page.locator(".inspector li").count()) >= 6);
  await lab.page.locator("#timeline .call").first().click();
  await lab.sees("The call “x=1”", ".inspector");
});

it("the diagram follows the playhead, hides heartbeats and shows drops", async (lab) => {
  await opened(lab);
  await lab.tab("Messages");
  const arrows = (name) => lab.page.locator("#diagram").getByRole("button", { name });
  await jump(lab, "fault", "next");
  await arrows(/n1 to n2: append #2/).waitFor();
  assert.deepEqual([await arrows(/heartbeat/).count(), await lab.page.locator("#diagram .barrier").count()], [0, 0]);
  await lab.seek("End");
  await lab.page.locator("#diagram .barrier").first().waitFor();
  await lab.page.getByLabel("Kind of message").selectOption({ label: "Elections" });
  await arrows(/append/).first().waitFor({ state: "detached" });
  await lab.page.getByLabel("Kind of message").selectOption({ label: "Every kind" });
  await lab.page.getByLabel("Heartbeats").check();
  await arrows(/heartbeat/).first().waitFor();
});

it("a click on one message is recorded as a statement about it", async (lab) => {
  await opened(lab, "raftlab 1\ncluster 3\ncampaign n1\nwait 2ms\n");
  await lab.seek("End");
  await lab.page.locator("#cluster .message").first().click();
  await lab.click("Drop");
  assert.match(await lab.text(), /\ndrop from n1 to n2 type MsgRequestPreVote\n$/);
});

it("editing reruns the scenario, and a mistake leaves the last good run", async (lab) => {
  await opened(lab);
  await lab.tab("Scenario");
  const editor = lab.page.getByLabel("Scenario text");
  await editor.fill("raftlab 1\ncluster red green\n");
  await lab.node("green").waitFor();
  await editor.pressSequentially("isol");
  await lab.sees("3isol", ".line.wrong");
  await lab.sees("The last good run stays");
  assert.equal(await lab.page.locator(".node").count(), 2);
  await editor.press("Tab");
  await editor.pressSequentially("gr");
  await lab.click("green", lab.page.getByLabel("Completions"));
  assert.equal(await editor.inputValue(), "raftlab 1\ncluster red green\nisolate green ");
  await lab.page.locator(".line.wrong").waitFor({ state: "detached" });
  await lab.sees("isolate", ".editor .keyword");
  await lab.click("Reference");
  await lab.sees("Joint consensus", "dialog .reference");
  await lab.sees("a finer tick than the heartbeat", "dialog .reference");
});

it("a line that does nothing is told of on opening, and marked in the editor", async (lab) => {
  await opened(lab, "raftlab 1\ncluster 3\nclock n1 ahead 2s\n");
  await lab.sees(/Line 3: .* does nothing here/, ".notice");
  await lab.tab("Scenario");
  await lab.sees("3clock n1", ".line.doubtful");
  await lab.page.getByLabel("Scenario text").fill("raftlab 1\ncluster 3\nheal\nsay “hello”\n");
  await lab.sees("Line 4: curly quotes", ".tabs .banner.warn");
});

it("leaving the playground with the caret in the editor breaks nothing", async (lab) => {
  await opened(lab);
  await lab.tab("Scenario");
  await lab.page.getByLabel("Scenario text").focus();
  await lab.visit("incidents");
  await lab.page.goBack();
  assert.equal(await lab.text(), FAILOVER);
});
