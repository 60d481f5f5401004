// The list of lessons, exported solutions, and the lessons that reach beyond raft-rs.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { atCaption, downloaded, FOLDER, STILL, skipTo, type } from "./learner.mjs";
import { findings, hold, linkTo, raftlab, suite } from "./support.mjs";

const it = suite();

it("lists the lessons by chapter before any has run, and then gives each a picture and a length", async (lab) => {
  const release = await hold(lab.page, "**/scenarios/lessons/*");
  await lab.visit("lessons");
  const [files, cards] = [readdirSync(FOLDER), lab.page.locator(".chapter li")];
  const chapters = files.map((file) => readFileSync(join(FOLDER, file), "utf8").match(/^# Chapter: (.*)/m)[1]);
  const headings = [...new Set(chapters)].map((name, place) => `Chapter ${place + 1} ${name}`);
  await cards.last().waitFor();
  assert.deepEqual(await lab.page.locator(".chapter h3").allTextContents(), headings);
  const before = await cards.last().boundingBox();
  release();
  await lab.page.waitForFunction((count) => document.querySelectorAll(".picture svg").length === count, files.length);
  assert.deepEqual(await cards.last().boundingBox(), before);
  const pictures = await lab.page.locator(".picture").evaluateAll((all) => all.map((picture) => picture.innerHTML));
  assert.equal(new Set(pictures).size, files.length);
  assert.equal(await cards.getByText(/^\d+ min$/).count(), files.length);
  assert.equal(await cards.getByText("Not raft-rs").count(), 3);
  assert.deepEqual(await findings(lab, "lessons"), []);
});

it(
  "keeps the progress that the last release stored, and exports a challenge once it is solved again",
  async (lab) => {
    const now = readFileSync(join(FOLDER, "04-the-leader-crashes.raft"), "utf8");
    const released = now
      .replace("and lose no data.", "with x still 2.")
      .replace('"start n5" wipe', '"start n5" "put x"')
      .replace("check expect ok\n", "check expect ok\ncheck get x\ncheck expect value 2\n");
    await lab.visit();
    await lab.page.evaluate(() => {
      localStorage["raftlab.lesson.The leader crashes"] = "at=10 finished solved 3=1 6=1 8=1";
    });
    await lab.visit(linkTo(released));
    await lab.sees("Lesson 4 · The leader crashes", ".guide");
    await atCaption(lab, 11);
    await lab.visit("lessons");
    await lab.sees("does not have your moves for 1 solved challenge");
    await lab.page.getByRole("link", { name: "✓ Challenge solved" }).click();
    await skipTo(lab, 11, 12);
    await type(lab, "start n3");
    await lab.click("Write");
    await lab.click("Check");
    const own = await downloaded(lab, "Export my solution");
    await lab.visit("lessons");
    const again = await downloaded(lab, "Export my solution to lesson 4");
    assert.equal(again.suggestedFilename(), "04-the-leader-crashes-solved.raft");
    const text = readFileSync(await again.path(), "utf8");
    assert.equal(text, readFileSync(await own.path(), "utf8"));
    assert.match(raftlab(["test", "-"], text).stdout, /^SOLVED .* in 2 moves\. The lesson is unchanged/);
    assert.equal(raftlab(["test", "-"], text.replace("\nstart n3\n", "\nstart n4\n")).status, 1);

    lab.page.once("dialog", (dialog) => dialog.accept());
    await lab.click("Forget my progress");
    await lab.button("Export all my solutions").waitFor({ state: "detached" });
    assert.doesNotMatch(await lab.page.evaluate(() => Object.keys(localStorage).join()), /solution/);
  },
  { ...STILL, acceptDownloads: true },
);

it(
  "lets the learner switch a rule off, marks the run, and shows the same moves with the rule on",
  async (lab) => {
    const lesson = "open=lessons/25-without-saving-the-vote";
    await lab.visit(lesson);
    await lab.sees("Not raft-rs", ".badges");
    await skipTo(lab, 1, 7);
    await lab.click("Switch persist-vote off");
    await lab.sees("Deliberate mistake: persist-vote off", ".badges");
    for (const move of ["cut n2 n3", "campaign n2", "wait 1s", "crash n1", "start n1", "campaign n3"]) await type(lab, move);
    await lab.click("Check");
    await lab.sees("This breaks Election Safety: n2 and n3", ".remarks");
    await lab.sees("With persist-vote left on, the same moves break nothing.", ".remarks");
    await lab.click("Watch that");
    await lab.button("Switch persist-vote off").waitFor();
    await lab.click("Check");
    await lab.sees("every promise has been kept", ".remarks");
    await lab.click("Next ›");
    await atCaption(lab, 8);
    await lab.click("Present");
    await lab.sees("Not raft-rs", ".presenting .badge");
    await lab.page.goto(`${lab.site}?embed=logs#${lesson}`);
    await lab.sees("Not raft-rs", ".embedded .badge");
  },
  STILL,
);

it(
  "shows a challenge's answer only when the learner asks for it twice",
  async (lab) => {
    const progress = () => lab.page.evaluate(() => localStorage["raftlab.lesson.Without the up-to-date check"]);
    await lab.visit("open=lessons/24-without-the-up-to-date-check");
    await skipTo(lab, 1, 7);
    await lab.page.keyboard.press("ArrowRight");
    await lab.sees("Branch: attempt", ".transport");
    await lab.click("Start over");
    await lab.click("Play");
    await lab.page.waitForFunction(() => Number.parseFloat(document.querySelector(".transport .clock").textContent) > 1);
    await lab.click("Next ›");
    await lab.sees("Try it first", ".spoiler");
    await atCaption(lab, 7);
    assert.doesNotMatch(await lab.page.locator(".badges").textContent(), /Deliberate mistake/);
    assert.doesNotMatch(await progress(), /shown/);
    await lab.click("Show the answer ›");
    await atCaption(lab, 8);
    assert.match(await progress(), /shown/);
  },
  STILL,
);

it(
  "opens the real logs from the lesson that quotes them, and comes back",
  async (lab) => {
    await lab.visit("open=lessons/23-reading-a-real-outage");
    await lab.sees("A model of etcd 3.5.16", ".badges");
    await lab.page.getByRole("link", { name: "Open the real logs" }).click();
    await lab.page.locator('.recording [data-node="infra4"]').waitFor();
    await lab.page.goBack();
    await atCaption(lab, 1);
    await lab.visit("recordings/none");
    await lab.sees("no recording of that name");
  },
  STILL,
);

it(
  "leads from the lesson on timeouts to the Measure view, which finds the lesson's figures",
  async (lab) => {
    await lab.visit("open=lessons/22-choosing-timeouts");
    await skipTo(lab, 1, 5);
    const [, median] = (await lab.page.locator(".guide .said").textContent()).match(/median of (\d+)/);
    await skipTo(lab, 5, 8);
    await lab.page.getByRole("link", { name: "Measure this lesson yourself" }).click();
    await lab.click("Measure");
    await lab.sees(median, ".measure table");
  },
  STILL,
);
