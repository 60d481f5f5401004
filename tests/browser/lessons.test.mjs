// The course, as a learner and as a teacher use it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inflateSync } from "node:zlib";
import { atCaption, downloaded, FOLDER, STILL, skipTo, type } from "./learner.mjs";
import { Lab, linkTo, raftlab, root, suite } from "./support.mjs";

const it = suite();
const FIRST = "open=lessons/01-electing-a-leader";

const bar = (lab) => lab.page.getByRole("region", { name: "Captions" });

/** A lesson of two captions, of which the second is a challenge. */
function small(title, node) {
  const challenge = `challenge "Stop ${node}."\ncheck expect ${node} is down\nhint "Crash it."\nsolution crash ${node}`;
  return `raftlab 1\ntitle "${title}"\ncluster 3\nwait until settled\nsay "Three nodes."\nwait 1s\n${challenge}\n`;
}

async function solve(lab, node) {
  await skipTo(lab, 1, 2);
  await type(lab, `crash ${node}`);
  await lab.click("Check");
  await lab.sees("✓ Solved", ".remarks");
}

/** What is stored of every lesson's progress, sorted. */
function progress(lab) {
  const stored = () => Object.keys(localStorage).filter((key) => /^raftlab\.(lesson|progress)\./.test(key));
  return lab.page.evaluate(`(${stored})().map((key) => localStorage[key]).sort()`);
}

/** Each caption of a lesson's file, with the lines under it. */
function captionsOf(text) {
  const blocks = text.replace(/" \\\n\s*"/g, " ").split(/^(?=(?:say|ask|reveal|challenge) )/m);
  return blocks.slice(1).map((block) => {
    const [, verb, said] = block.match(/^(\w+) "(.*)"/);
    const solution = [...block.matchAll(/^solution (.*)/gm)].map((match) => match[1]);
    return { verb, said: said.replaceAll('\\"', '"'), solution, points: /^show /m.test(block) };
  });
}

it(
  "plays every lesson to its end, refuses an empty attempt and accepts each solution",
  async (lab) => {
    let solved = 0;
    for (const file of readdirSync(FOLDER)) {
      await lab.visit(`open=lessons/${file.replace(".raft", "")}`);
      const captions = captionsOf(readFileSync(join(FOLDER, file), "utf8"));
      for (const [place, caption] of captions.entries()) {
        if (place > 0) await lab.page.keyboard.press("n");
        await lab.sees(caption.said, ".guide:not(.past) .said");
        if (caption.points) await lab.page.locator(".marked").first().waitFor({ state: "attached" });
        const isAnswerAhead = captions.slice(place + 1).some(({ verb }) => verb === "reveal");
        if (isAnswerAhead) assert.doesNotMatch(await lab.page.locator(".sentence").textContent(), /Could win/, caption.said);
        if (caption.verb === "ask") await lab.page.locator(".sentence").waitFor({ state: "hidden" });
        if (caption.verb === "ask") await lab.page.keyboard.press("1");
        if (caption.verb === "reveal") await lab.sees("You predicted", ".verdict");
        if (caption.verb !== "challenge") continue;
        await lab.click("Check");
        await lab.sees("Not yet", ".remarks");
        for (const move of caption.solution) await type(lab, move);
        await lab.click("Check");
        await lab.sees("✓ Solved", ".remarks");
        solved++;
      }
    }
    await lab.visit("lessons");
    await lab.sees("Raft, one idea at a time");
    assert.ok(solved >= 6);
    assert.equal(await lab.page.getByText("✓ Challenge solved").count(), solved);
    assert.equal(await lab.page.locator(".cards .badge.good").count(), readdirSync(FOLDER).length);

    const folder = mkdtempSync(join(tmpdir(), "raftlab-"));
    const archive = await downloaded(lab, "Export all my solutions");
    execFileSync("python3", ["-m", "zipfile", "--extract", await archive.path(), folder]);
    const { status, stdout } = raftlab(["test", folder]);
    rmSync(folder, { recursive: true });
    assert.equal(status, 0, stdout);
    assert.equal(stdout.match(/^SOLVED .* moves?\. The lesson is unchanged\./gm).length, solved, stdout);
  },
  STILL,
);

it("plays from stop to stop, marks what a caption names, and lets the run answer a prediction", async (lab) => {
  await lab.visit("lessons");
  await lab.page.getByRole("link", { name: "Start with lesson 1" }).click();
  await atCaption(lab, 1);
  for (const number of [2, 3]) {
    await lab.click("Next ›");
    await atCaption(lab, number);
    await lab.button("Play").waitFor();
  }
  await lab.click("n1, because it has the lowest number");
  await lab.click("Find out ›");
  await lab.sees("✗ You predicted: n1", ".verdict");
  await lab.sees("✓ What happened: n3", ".verdict");
  await lab.page.locator('.marked[data-node="n3"]').waitFor();
  assert.equal(await lab.page.locator(".marked").count(), 1);
  await lab.click("‹ Back");
  await atCaption(lab, 3);
  assert.equal(await lab.seconds(), 0.95);
});

it(
  "returns to the lesson after taking over, and to the same place on another day",
  async (lab) => {
    await lab.visit(FIRST);
    const digest = await lab.digest();
    await skipTo(lab, 1, 9);
    await lab.click("Crash");
    await lab.sees("You have taken over", ".guide");
    await lab.page.reload();
    await lab.click("Return to the lesson");
    await atCaption(lab, 9);
    assert.equal(await lab.digest(), digest);

    await lab.page.goto("about:blank");
    await lab.visit("lessons");
    await lab.page.getByRole("link", { name: "At caption 9" }).click();
    await atCaption(lab, 9);
  },
  STILL,
);

it(
  "refuses a forbidden move, gives hints one by one, and takes a solution made by clicking",
  async (lab) => {
    await lab.visit(FIRST);
    await skipTo(lab, 1, 13);
    await type(lab, "transfer n1");
    await lab.sees("Press Undo or Start over", ".remarks");
    await type(lab, "wait 1s");
    await lab.click("Check");
    await lab.sees("Not yet. You used transfer", ".remarks");
    await lab.click("Hint");
    await lab.sees("Hint 1 of 2", ".remarks");
    assert.doesNotMatch(await bar(lab).textContent(), /Hint 2/);

    await lab.click("Show the solution");
    await lab.click("Check");
    await lab.sees("Start over to solve it yourself", ".remarks");
    await lab.click("Start over");
    await lab.click("Crash");
    await lab.speed("10× speed");
    await lab.click("Play", bar(lab));
    await lab.sees(/n[1245] leads term/, ".sentence");
    await lab.click("Check");
    await lab.sees("✓ Solved", ".remarks");
  },
  STILL,
);

it("opens a lesson that a teacher has typed, from its link, in another browser", async (lab, newLab) => {
  await lab.visit("lessons");
  await lab.click("Write your own");
  const text = (await lab.text()).replace("n1 leads, and", "<b>n1</b> is in charge, and");
  await lab.page.getByLabel("Scenario text").fill(text);
  await lab.sees("<b>n1</b> is in charge", ".guide");
  await lab.click("Next ›");
  await atCaption(lab, 2);
  await lab.click("Share");
  await lab.click("Copy link to the start");
  await lab.sees("Link copied");
  const link = await lab.page.evaluate(() => navigator.clipboard.readText());

  const student = await (await newLab()).visit(link.split("#")[1]);
  await student.sees("<b>n1</b> is in charge", ".guide");
  await student.click("Next ›");
  await student.button("Yes").waitFor();
}, { permissions: ["clipboard-read", "clipboard-write"] });

it(
  "presents in large type, driven by a remote",
  async (lab) => {
    await lab.visit(FIRST);
    await atCaption(lab, 1);
    await lab.click("Present");
    await lab.page.waitForFunction(() => document.fullscreenElement);
    const pixels = await lab.page
      .locator(".presenting .said")
      .first()
      .evaluate((said) => Number.parseFloat(getComputedStyle(said).fontSize));
    assert.ok(pixels >= 32, `${pixels} px`);
    for (const [key, number] of [["PageDown", 2], ["ArrowRight", 3], ["PageDown", 4], ["PageUp", 3]]) {
      await lab.page.keyboard.press(key);
      await atCaption(lab, number);
    }
    await lab.page.keyboard.press("b");
    await lab.node("n1").waitFor({ state: "hidden" });
    await lab.page.keyboard.press("PageDown");
    await lab.node("n1").waitFor();
    await lab.page.keyboard.press("Escape");
    await lab.button("Share").waitFor();
    await atCaption(lab, 3);
  },
  { ...STILL, viewport: { width: 1920, height: 1080 } },
);

it("goes on from one episode of the demo to the next, and leaves nothing behind", async (lab) => {
  await lab.visit("demo");
  await lab.sees("Five nodes start with no leader", ".demo .said");
  const leftovers = () => lab.page.evaluate(() => [history.length, localStorage.length]);
  const [digest, before] = [await lab.digest(), await leftovers()];
  const hurry = () => {
    // Frames come as fast as they can be drawn, and each counts as a tenth of a second.
    let now = performance.now();
    performance.now = () => now;
    window.requestAnimationFrame = (draw) =>
      scheduler.postTask(() => {
        now += 100;
        draw(now);
      }, { priority: "background" }) && 0;
  };
  await lab.glimpses(/Every log agrees again/, ".demo .said", () => lab.page.evaluate(hurry));
  await lab.page.locator(`html[data-digest]:not([data-digest="${digest}"])`).waitFor();
  assert.deepEqual(await leftovers(), before);
  await lab.page.keyboard.press("Escape");
  await lab.button("Share").waitFor();
});

it(
  "hands out a solved lesson unsolved: as a link, in a frame and as a file",
  async (lab, newLab) => {
    const text = small("Mine", "n1");
    await lab.visit(linkTo(text));
    await solve(lab, "n1");
    await type(lab, "wait 1s");
    await lab.click("Share");
    await lab.click("Copy link to the start");
    await lab.sees("Link copied");
    const link = await lab.page.evaluate(() => navigator.clipboard.readText());
    const download = await downloaded(lab, "Save as HTML");
    const unpacked = (holder) => String(inflateSync(Buffer.from(holder.match(/run=1\.\d+\.([\w-]+)/)[1], "base64url")));
    for (const holder of [link, await lab.page.getByLabel("Embed in a page").inputValue(), readFileSync(await download.path(), "utf8")]) {
      assert.equal(unpacked(holder), unpacked(linkTo(text)));
    }
    const student = await (await newLab()).visit(link.split("#")[1]);
    await skipTo(student, 1, 2);
    await student.click("Check");
    await student.sees("Not yet", ".remarks");
  },
  { ...STILL, permissions: ["clipboard-read", "clipboard-write"] },
);

it(
  "withdraws a ruling at the next move, and never takes the lesson's solution for the learner's",
  async (lab) => {
    await lab.visit(linkTo(small("Mine", "n1")));
    await skipTo(lab, 1, 2);
    await lab.click("Show the solution");
    const reworded = (await lab.text()).replace("Crash it.", "Pull its plug.");
    await lab.page.getByLabel("Scenario text").fill(reworded);
    await lab.page.waitForFunction(() => Object.values(localStorage).join().includes("Pull its plug."));
    await lab.page.reload();
    await lab.click("Check");
    await lab.sees("That solution passes", ".remarks");
    assert.doesNotMatch(String(await progress(lab)), /solved/);
    assert.equal(await lab.button("Export my solution").count(), 0);

    await lab.click("Start over");
    await lab.click("Hint");
    await lab.sees("Pull its plug.", ".remarks");
    await type(lab, "crash n1");
    await lab.click("Check");
    await lab.sees("✓ Solved", ".remarks");
    await lab.click("Write");
    await lab.page.getByText("✓ Solved").waitFor({ state: "detached" });
  },
  STILL,
);

it(
  "keeps apart the progress of lessons with one title, in the course or not",
  async (lab) => {
    for (const title of ["Mine", "Electing a leader"]) {
      await lab.visit(linkTo(small(title, "n1")));
      await skipTo(lab, 1, 2);
      await lab.visit(linkTo(small(title, "n2")));
      await lab.sees("Three nodes.", ".said");
      await solve(lab, "n2");
      assert.equal(await bar(lab).getByRole("heading").textContent(), title);
      await lab.visit(linkTo(small(title, "n1")));
      await lab.sees("Stop n1.", ".said");
    }
    await lab.visit("lessons");
    await lab.page.getByRole("link", { name: "Start with lesson 1" }).waitFor();
  },
  STILL,
);

it(
  "finds the progress that was stored by title, for the course, an old copy of it and a shared lesson",
  async (lab) => {
    await lab.visit();
    await lab.page.evaluate(() => {
      localStorage["raftlab.lesson.Electing a leader"] = "at=3 2=0";
      localStorage["raftlab.lesson.Replicating and committing"] = "at=4";
      localStorage["raftlab.lesson.Mine"] = "at=1 finished";
    });
    await lab.visit(linkTo(small("Electing a leader", "n1")));
    await lab.sees("Three nodes.", ".said");
    await lab.visit("lessons");
    await lab.page.getByRole("link", { name: "At caption 4" }).click();
    await lab.sees("✗ You predicted: n1", ".verdict");
    await lab.visit(linkTo(readFileSync(join(root, "tests/compat/format-1/course-lesson-3.raft"), "utf8")));
    await atCaption(lab, 5);
    for (const [node, said] of [["n1", "Stop n1."], ["n2", "Three nodes."], ["n1", "Stop n1."]]) {
      await lab.visit(linkTo(small("Mine", node)));
      await lab.sees(said, ".said");
    }
    assert.deepEqual(await progress(lab), ["at=1 finished", "at=3 2=0", "at=4"]);
  },
  STILL,
);

it(
  "forgets the progress of shared lessons too, and of those that are open in this tab or another",
  async (lab) => {
    const other = await new Lab(await lab.page.context().newPage(), lab.site).visit(linkTo(small("Theirs", "n2")));
    await solve(other, "n2");
    await lab.page.bringToFront();
    await lab.visit(linkTo(small("Mine", "n1")));
    await solve(lab, "n1");
    await lab.page.getByRole("link", { name: "Lessons", exact: true }).click();
    lab.page.once("dialog", (dialog) => dialog.accept());
    await lab.click("Forget my progress");
    await lab.button("Forget my progress").waitFor({ state: "detached" });
    await lab.page.getByRole("link", { name: "Playground" }).click();
    await atCaption(lab, 1);
    await other.page.bringToFront();
    await other.click("‹ Back");
    await atCaption(other, 1);
    assert.deepEqual(await progress(lab), []);
  },
  STILL,
);

it(
  "draws a presenter's drag under the pointer",
  async (lab) => {
    await lab.visit(FIRST);
    await atCaption(lab, 1);
    await lab.click("Present");
    await lab.page.waitForFunction(() => document.fullscreenElement);
    await lab.page.locator(".presenting .cluster").waitFor();
    await lab.page.mouse.move(60, 500);
    await lab.page.mouse.down();
    await lab.page.mouse.move(90, 520);
    const startOf = (line) => DOMPoint.fromPoint(line.getPointAtLength(0)).matrixTransform(line.getScreenCTM()).toJSON();
    const { x, y } = await lab.page.locator(".slice").evaluate(startOf);
    assert.ok(Math.hypot(x - 60, y - 500) < 5, `${x}, ${y}`);
  },
  { ...STILL, viewport: { width: 1920, height: 1080 } },
);
