// Nothing is lost: reloads, two tabs, history, and storage that fails.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Lab, raftlab, root, suite } from "./support.mjs";

const it = suite();
const MINE = "raftlab 1\ntitle Mine\ncluster 3\ncampaign n1\nwait 1s\n";
const fragmentOf = (text) => new URL(raftlab(["link", "-"], text).stdout.trim()).hash.slice(1);

async function working(lab) {
  await lab.visit();
  await lab.open(MINE);
  await lab.seek("End");
}

it("branches, the playhead and a half-typed edit survive a reload", async (lab) => {
  await working(lab);
  await lab.seek("PageDown");
  await lab.click("Crash");
  const [text, seconds] = [await lab.text(), await lab.seconds()];
  await lab.page.getByLabel("Scenario text").fill(`${text}crsh`);
  await lab.page.reload();
  assert.equal(await lab.text(), `${text}crsh`);
  await lab.click("Discard edits");
  assert.deepEqual([await lab.text(), await lab.seconds()], [text, seconds]);
  await lab.page.getByLabel("Branch", { exact: true }).selectOption({ label: "Branch: main" });
  assert.equal(await lab.text(), MINE);
});

it("a typo stays in its branch, even if the branch is left before the typing rests", async (lab) => {
  await working(lab);
  await lab.seek("PageDown");
  await lab.click("Crash");
  const typed = `${await lab.text()}crsh n2\n`;
  const branches = lab.page.getByLabel("Branch", { exact: true });
  await lab.page.getByLabel("Scenario text").fill(typed);
  await branches.selectOption({ index: 0 });
  assert.equal(await lab.text(), MINE);
  await branches.selectOption({ index: 1 });
  assert.equal(await lab.text(), typed);
});

it("discarded edits come back with Undo, before and after a reload", async (lab) => {
  await working(lab);
  const typed = `${await lab.text()}heal\ncrsh n2\n`;
  await lab.page.getByLabel("Scenario text").fill(typed);
  await lab.click("Discard edits");
  await lab.click("Undo", lab.page.locator(".notice"));
  assert.equal(await lab.text(), typed);
  await lab.click("Discard edits");
  await lab.page.reload();
  assert.equal(await lab.text(), MINE);
  await lab.click("Undo");
  assert.equal(await lab.text(), typed);
});

it("after a link that was cut short, a reload comes back to the work", async (lab) => {
  await working(lab);
  await lab.visit(fragmentOf("raftlab 1\ncluster linked\n").slice(0, -9));
  await lab.sees("was cut short", ".notice");
  await lab.click("Crash");
  await lab.page.reload();
  assert.equal(await lab.text(), `${MINE}crash n1\n`);
});

it("the browser is asked once to keep its storage, when there is work in it", async (lab) => {
  await lab.page.addInitScript(() => {
    // Firefox runs this in the blank page too, which has no storage.
    if (!location.host) return;
    window.asked = 0;
    navigator.storage.persist = () => Promise.reject(new Error(`refusal ${++window.asked}`));
  });
  const asked = () => lab.page.evaluate(() => window.asked);
  await lab.visit();
  assert.equal(await asked(), 0);
  await lab.click("Write");
  await lab.click("Write");
  assert.equal(await asked(), 1);
});

it("a reproduction of a report is stored only once it is kept", async (lab) => {
  const stored = () => lab.page.evaluate(() => Object.keys(localStorage).filter((key) => key.startsWith("raftlab.work.")).length);
  await lab.visit("diagnose");
  await lab.page.getByRole("button", { name: /example/ }).click();
  await lab.click("Watch it happen");
  await lab.digest();
  await lab.click("Heal network");
  const text = await lab.text();
  assert.equal(await stored(), 0);
  await lab.click("Keep in this browser");
  await lab.page.reload();
  assert.deepEqual([await lab.text(), await stored(), await lab.page.locator(".unsaved").count()], [text, 1, 0]);
});

it("two tabs that change the same work each keep theirs", async (lab) => {
  await working(lab);
  const second = new Lab(await lab.page.context().newPage(), lab.site);
  await second.visit(new URL(lab.page.url()).hash.slice(1));
  await second.digest();
  await second.seek("End");
  await second.click("Isolate");
  await lab.page.bringToFront();
  await lab.click("Crash");
  await lab.sees("this tab goes on in a copy");
  await Promise.all([lab.page.reload(), second.page.reload()]);
  assert.deepEqual([await lab.text(), await second.text()], [`${MINE}crash n1\n`, `${MINE}isolate n1\n`]);
});

it("a link, a file and a lesson leave the work, and Back and Forward walk between them", async (lab) => {
  await working(lab);
  await lab.click("Crash");
  await lab.visit(fragmentOf("raftlab 1\ncluster linked\n"));
  await lab.open("raftlab 1\ncluster filed\n");
  await lab.visit("open=lessons/01-electing-a-leader");
  await lab.node("n1").waitFor();
  for (const node of ["filed", "linked", "n3"]) {
    await lab.page.goBack();
    await lab.node(node).waitFor();
  }
  assert.equal(await lab.text(), `${MINE}crash n1\n`);
  await lab.page.goForward();
  await lab.node("linked").waitFor();

  await lab.click("Open");
  await lab.page.getByRole("link", { name: "Mine" }).click();
  await lab.node("n3").waitFor();
  await lab.page.getByRole("link", { name: "Incidents" }).click();
  await lab.page.getByRole("link", { name: "Playground" }).click();
  assert.equal(await lab.text(), `${MINE}crash n1\n`);
});

const failures = {
  full: () => {
    for (let size = 1 << 22; size >= 1; size >>= 1) {
      try {
        localStorage.setItem(`filler-${size}`, "x".repeat(size));
      } catch {}
    }
  },
  disabled: () =>
    Object.defineProperty(window, "localStorage", {
      get() {
        throw new DOMException("Access is denied", "SecurityError");
      },
    }),
};
for (const [name, failure] of Object.entries(failures)) {
  it(`${name} storage is reported, and the page works on`, async (lab) => {
    await lab.page.addInitScript(failure);
    await working(lab);
    await lab.sees("storage is full or turned off");
    await lab.click("Crash");
    await lab.sees("No leader", ".sentence");
    await lab.visit(fragmentOf("raftlab 1\ncluster linked\n"));
    await lab.node("linked").waitFor();
    await lab.page.goBack();
    await lab.node("n3").waitFor();
    assert.equal(await lab.text(), `${MINE}crash n1\n`);
    const [question] = await Promise.all([lab.page.waitForEvent("dialog"), lab.page.close({ runBeforeUnload: true })]);
    assert.equal(question.type(), "beforeunload");
    await question.accept();
  });
}

it("in a full storage, the steps of Undo of older work give way to new work", async (lab) => {
  await working(lab);
  await lab.tab("Scenario");
  await lab.page.getByLabel("Scenario text").fill("x".repeat(50_000));
  await lab.click("Discard edits");
  const older = lab.page.url();
  await lab.page.evaluate(failures.full);
  await lab.open("raftlab 1\ncluster newer\n");
  await lab.page.reload();
  await lab.node("newer").waitFor();
  await lab.visit(new URL(older).hash.slice(1));
  await lab.node("n3").waitFor();
  assert.deepEqual([await lab.text(), await lab.button("Undo").isDisabled()], [MINE, true]);
});

it("work stored in format 1 opens whole", async (lab) => {
  const stored = readFileSync(join(root, "tests/compat/format-1/work.json"), "utf8");
  await lab.page.addInitScript((work) => location.host && localStorage.setItem("raftlab.work.1-1", work), stored);
  await lab.visit("work=1-1");
  await lab.sees("2 of 5 · no quorum");
  assert.deepEqual([await lab.text(), await lab.seconds()], [JSON.parse(stored).draft, 4]);
  assert.equal(await lab.page.getByLabel("Branch", { exact: true }).locator("option").count(), 2);
});
