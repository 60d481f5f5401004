// What a person has asked for is where they can see and reach it.

import assert from "node:assert/strict";
import { faultsOnScreen } from "./legibility.mjs";
import { suite } from "./support.mjs";

const it = suite();
const LAPTOP = { viewport: { width: 1366, height: 680 }, reducedMotion: "reduce" };
const LESSON = "open=lessons/01-electing-a-leader";
const LED = "raftlab 1\ncluster 5\ncampaign n1\nwait until settled\n";

/** Waits until all that matches is on screen, whole and uncovered. */
async function inView(lab, needed) {
  await lab.page.locator(needed).first().waitFor();
  const isClear = `(${faultsOnScreen})(${JSON.stringify({ needed })})`;
  for (let tries = 0; tries < 20 && (await lab.page.evaluate(isClear)).length > 0; tries++) await lab.page.evaluate(() => new Promise(requestAnimationFrame));
  assert.deepEqual(await lab.page.evaluate(isClear), []);
}

async function atEndOf(lab, text) {
  await lab.visit();
  await lab.open(text);
  await lab.seek("End");
  await lab.page.evaluate(() => scrollTo(0, 0));
}

it("leaves room for the story and the actions beside many nodes, and shows a whole stale read", async (lab) => {
  await atEndOf(lab, "raftlab 1\ncluster 64\nwait 10ms\n");
  assert.ok((await lab.page.locator(".story").boundingBox()).height > 100);
  const [stage, actions] = await Promise.all([".stage", ".actions"].map((part) => lab.page.locator(part).boundingBox()));
  assert.ok(actions.y + actions.height <= stage.y + stage.height);
  await atEndOf(lab, "raftlab 1\ncluster 3\nput x 1\nput x 2\nget x via @follower1 local\nwait 10ms\n");
  await inView(lab, ".calls .conflicts");
}, LAPTOP);

it("shows both timelines of What if, beside the story and the node's actions", async (lab) => {
  await atEndOf(lab, `${LED}isolate n5\nwait 3s\n`);
  await lab.click("What if…");
  await lab.click("Compare");
  await lab.sees("What if: pre-vote off", "#timeline");
  await inView(lab, "#timeline, .actions button, .story");
}, { ...LAPTOP, viewport: { width: 1366, height: 768 } });

it("keeps the cluster's size when a node's actions appear", async (lab) => {
  // The place is on the page and not in the window, since the click may scroll.
  const size = () =>
    lab.page.locator(".cluster").evaluate((cluster) => {
      const { top, width, height } = cluster.getBoundingClientRect();
      return [top + scrollY, width, height].map(Math.round);
    });
  await lab.page.addInitScript('Object.defineProperty(document, "fullscreenEnabled", {})');
  await atEndOf(lab, 'raftlab 1\ncluster 3\nset timers manual\nsay "Nobody leads."\n');
  for (const isPresenting of [false, true]) {
    if (isPresenting) await lab.click("Present");
    await lab.sees("No leader", isPresenting ? ".presenting .sentence" : ".sentence");
    const before = await size();
    await lab.node("n2").click();
    await inView(lab, ".actions [title='campaign n2']");
    assert.deepEqual(await size(), before);
  }
}, LAPTOP);

it("draws every held message, and none over a link's label", async (lab) => {
  const slow = [2, 3, 4, 5].map((node) => `link n1 n${node} latency 40ms\n`).join("");
  await atEndOf(lab, `${LED}${slow}cut n2 n5\nhold type MsgHeartbeat\nwait 350ms\n`);
  await lab.sees("40ms", ".link-label");
  await inView(lab, ".node .name");
  assert.equal(await lab.page.locator(".message.held").count(), 12);
}, LAPTOP);

it("tells membership changes apart in the logs", async (lab) => {
  await atEndOf(lab, `${LED}add n6 learner\npromote n6\nchange remove n4 n5\nwait 1s\n`);
  const labels = await lab.page.locator('[data-log="n1"] button.entry span').allTextContents();
  assert.deepEqual(labels, ["no-op", "learn n6", "voter n6", "joint", "leave"]);
}, LAPTOP);

it("folds repeated campaigns in the story, and opens a new leader after a line was picked", async (lab) => {
  await atEndOf(lab, `${LED}partition n4 n5\nwait 30s\n`);
  assert.equal(await lab.page.locator(".story li", { hasText: /timer runs out again.* times in a row/ }).count(), 2);
  await lab.page.locator(".story li > button", { hasText: "The network splits" }).click();
  await lab.sees("The network splits", ".story .open");
  await lab.click("Heal network");
  await lab.click("Crash");
  await lab.speed("10× speed");
  await lab.click("Play");
  await lab.sees(/n[2-5] becomes leader/, ".story .open");
  await lab.click("Open");
  await lab.sees("campaign n1, partition n4 n5, heal, crash n1", ".shelf");
}, LAPTOP);

it("keeps a faulty line and a notice in view", async (lab) => {
  await atEndOf(lab, `${LED}${"wait 1ms\n".repeat(40)}`);
  await lab.text();
  await lab.page.getByLabel("Scenario text").press("Control+End");
  await lab.page.keyboard.type("crsh n1");
  await lab.sees("The last good run stays");
  assert.deepEqual(await lab.page.locator(".banner.bad code").allTextContents(), ["crsh", "crash"]);
  assert.ok((await lab.page.locator(".editor").boundingBox()).height >= 5 * 20);
  await lab.page.waitForFunction(() => {
    const [line, editor] = [".editor .wrong", ".editor"].map((part) => document.querySelector(part)?.getBoundingClientRect());
    return line?.bottom <= editor.bottom;
  });
  await lab.click("Share");
  await lab.click("Copy link");
  await inView(lab, ".notice");
  await lab.page.keyboard.press("Escape");
  await inView(lab, "body > .notices .notice");
}, { ...LAPTOP, permissions: ["clipboard-read", "clipboard-write"] });

it("presents from the start with no answer picked, and opens More… there and on a phone", async (lab) => {
  const atCaption = (number) => lab.sees(new RegExp(`^${number} of`), ".guide:not(.past) .step");
  await lab.page.addInitScript('Object.defineProperty(document, "fullscreenEnabled", {})');
  await lab.visit(LESSON);
  await atCaption(1);
  for (const key of "nn1") await lab.page.keyboard.press(key);
  await lab.page.locator('.option[aria-pressed="true"]').waitFor();
  await lab.click("Present");
  await atCaption(1);
  await lab.click("Resume at 3");
  await lab.page.locator(".option").first().waitFor();
  assert.equal(await lab.page.locator('.option[aria-pressed="true"]').count(), 0);
  await lab.page.keyboard.press("Home");
  await atCaption(1);
  await lab.node("n2").click();
  await lab.click("More…");
  await lab.sees("Voted for", ".drawer");
  const small = (await lab.page.evaluate(faultsOnScreen, { floor: 20 })).filter((fault) => fault.endsWith("px high"));
  assert.deepEqual(small, []);
  await lab.page.keyboard.press("Escape");
  await lab.click("Leave");
  await lab.page.setViewportSize({ width: 390, height: 844 });
  await lab.click("More…");
  await inView(lab, ".inspector h3:first-of-type");
}, LAPTOP);

it("goes on with the demo once a passer-by has left", async (lab) => {
  await lab.page.addInitScript(() => {
    const wait = setTimeout;
    window.setTimeout = (act, millis) => wait(act, millis === 20_000 ? 1_000 : millis);
  });
  await lab.visit("demo");
  const digest = await lab.digest();
  await lab.glimpses(/^Play$/, "footer .play", () => lab.page.keyboard.press(" "));
  await lab.button("Pause").waitFor();
  const { x, y, width, height } = await lab.page.locator(".cluster").boundingBox();
  await lab.page.mouse.move(x + width * 0.3, y + 5);
  await lab.page.mouse.down();
  await lab.page.mouse.move(x + width * 0.3, y + height - 5);
  await lab.glimpses(/You have taken over/, ".said", () => lab.page.mouse.up());
  await lab.sees("Five nodes start with no leader", ".demo .said");
  assert.notEqual(await lab.digest(), digest);
  assert.deepEqual(await lab.page.evaluate(() => [location.hash, localStorage.length]), ["#demo", 0]);
}, LAPTOP);

it("lets a frame's reader act, inspect, and get the author's run back", async (lab) => {
  await lab.page.goto(`${lab.site}?embed=logs#${LESSON}`);
  await lab.node("n2").click();
  await lab.click("More…");
  await lab.sees("Voted for", ".drawer");

  await lab.page.goto("about:blank");
  await atEndOf(lab, LED);
  const [digest, link] = [await lab.digest(), await lab.link()];
  await lab.page.goto(`${lab.site}?embed=actions#${link.split("#")[1]}`);
  await lab.click("Crash");
  await lab.sees("Press Play to see what follows", "footer");
  await lab.click("Play");
  await lab.button("Pause playback").waitFor();
  await lab.click("Restore the original");
  await lab.button("Restore the original").waitFor({ state: "detached" });
  assert.equal(await lab.digest(), digest);
}, LAPTOP);

it("keeps the focus after Cancel, and a search's result after a reload", async (lab) => {
  await lab.visit("find-bugs");
  await lab.page.getByLabel("Nothing wrong").check();
  await lab.page.getByLabel("Runs", { exact: true }).fill("1000000");
  await lab.click("Search");
  await lab.click("Cancel");
  await lab.page.locator("[type=submit]:focus").waitFor();
  await lab.page.getByLabel("Forget the vote").check();
  await lab.click("Search");
  const found = await lab.page.locator(".found pre").textContent();
  await lab.page.reload();
  assert.equal(await lab.page.locator(".found pre").textContent(), found);
}, LAPTOP);

it("marks the words that matter in a long line of evidence, and folds the rest", async (lab) => {
  await lab.visit("diagnose");
  await lab.click("Try an example");
  await lab.sees("member count is unequal", ".line.marked mark");
  const line = lab.page.locator(".line.marked", { hasText: "member count is unequal" });
  assert.doesNotMatch(await line.textContent(), /Name:b/);
  await line.getByRole("button").click();
  await lab.sees("Name:b", ".line.marked");
}, LAPTOP);
