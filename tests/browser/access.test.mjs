// For everyone: axe on every view, the keyboard, screen readers, reduced motion and touch.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { findings, packed, root, suite } from "./support.mjs";

const it = suite();
const STILL = { reducedMotion: "reduce" };
const LESSON = "open=lessons/05-a-partition";

async function press(lab, key, times) {
  for (let count = 0; count < times; count++) await lab.page.keyboard.press(key);
}

/** `tour` is given a function to call on each view that it comes to. */
function audit(name, tour, options = {}) {
  const body = async (lab) => {
    const found = [];
    await tour(lab, async (view) => found.push(...(await findings(lab, view))));
    assert.deepEqual(found, []);
  };
  it(`axe finds nothing in ${name}`, body, { ...STILL, ...options });
}

audit("any view of the header, tab or dialog", async (lab, look) => {
  await lab.visit(LESSON);
  await lab.sees("Lesson 5", ".guide");
  await press(lab, "n", 5);
  for (const tab of await lab.page.getByRole("tab").all()) {
    await tab.click();
    await look(await tab.textContent());
  }
  await lab.node("n1").press("Enter");
  await look("a node");
  await lab.page.locator("button.entry").first().click();
  await look("an entry");
  for (const dialog of ["Open", "Settings", "Share", "Keys", "What if…"]) {
    await lab.click(dialog);
    await look(dialog);
    await lab.page.keyboard.press("Escape");
  }
  for (const link of (await lab.page.getByRole("navigation").getByRole("link").all()).slice(1)) {
    await link.click();
    await link.and(lab.page.locator("[aria-current]")).waitFor();
    await look(await link.textContent());
  }
});

audit("a question, an answer, a challenge, a presentation, the demo or a frame", async (lab, look) => {
  await lab.visit("open=lessons/01-electing-a-leader");
  await lab.sees("Lesson 1", ".guide");
  await press(lab, "n", 2);
  await lab.page.keyboard.press("1");
  await look("a question");
  await press(lab, "n", 1);
  await look("an answer");
  await press(lab, "n", 9);
  await lab.click("Hint");
  await lab.click("Check");
  await lab.sees("Not yet");
  await look("a challenge");
  await lab.click("Present");
  await look("a presentation");
  await lab.visit("demo");
  await lab.click("Pause");
  await look("the demo");
  await lab.page.goto(`${lab.site}?embed=logs,story,timeline,actions#${LESSON}`);
  await lab.sees("Lesson 5", ".guide");
  await look("a frame");
});

audit("an incident, a diagnosis, a search's find or a violation", async (lab, look) => {
  await lab.visit("open=incidents/01-quorum-lost");
  await lab.sees("A model of etcd", ".badge");
  await lab.seek("End");
  await look("an incident");
  await lab.visit("diagnose");
  await lab.page.getByLabel("Report", { exact: true }).fill(readFileSync(join(root, "tests/report/pastes/09.txt"), "utf8"));
  await lab.click("Diagnose");
  await lab.sees("Fix, tried in the simulator");
  await look("a diagnosis");
  await lab.visit("find-bugs");
  await lab.page.getByRole("radio", { name: "Lease reads" }).check();
  await lab.click("Search");
  await lab.button("Open at the failure").waitFor();
  await look("a find");
  await lab.click("Open at the failure");
  await lab.page.locator(".banner.bad").waitFor();
  await look("a violation");
});

audit("an experiment's form, plots, tables, failures or complaints", async (lab, look) => {
  const text = "raftlab 1\nseeds 3\nvary loss 0% 100%\ncluster 3\nwait until leader within 3s\nmeasure write put x 1\n";
  await lab.visit(packed(text, "measure"));
  await lab.sees(/^Measured$/, "h3");
  await lab.page.getByText("The same on the command line").click();
  await lab.page.getByRole("application").first().press("End");
  await look("results");
  await lab.page.getByLabel("Seeds").fill("none");
  await lab.sees("number of seeds", ".complaint");
  await look("a changed form");
});

it("lists the keys under ?, and can turn the letters off", async (lab) => {
  await lab.visit(LESSON);
  await lab.sees("1 of", ".step");
  await lab.page.keyboard.press("?");
  await lab.sees("Next caption", "dialog[open]");
  await lab.page.getByLabel("Use the shortcuts").uncheck();
  await lab.page.keyboard.press("Escape");
  await lab.page.keyboard.press("n");
  await lab.button("Next ›").press("Enter");
  await lab.sees(/^2 of/, ".step");
}, STILL);

it("closes a dialog when Back leaves its view, so that the page can still be used", async (lab) => {
  await lab.visit("drills/3/1");
  await lab.page.getByRole("link", { name: "Playground" }).click();
  await lab.click("Share");
  await lab.sees("Copy link", "dialog[open]");
  await lab.page.evaluate(() => history.back());
  await lab.click("Hint");
  await lab.page.locator(".hints li").waitFor();
});

it("leaves every key to an open dialog, even when nothing in it has the focus", async (lab) => {
  await lab.visit(LESSON);
  await lab.sees("1 of", ".step");
  await lab.click("Share");
  await lab.sees("Copy link", "dialog[open]");
  await lab.page.evaluate(() => document.activeElement.blur());
  await lab.page.keyboard.press("n");
  await lab.page.keyboard.press("Escape");
  await lab.page.locator("dialog[open]").waitFor({ state: "detached" });
  await lab.button("Next ›").press("Enter");
  await lab.sees(/^2 of/, ".step");
}, STILL);

it("shows the focus on everything that Tab reaches, and reaches every control", async (lab) => {
  await lab.visit(LESSON);
  await lab.sees("1 of", ".step");
  await lab.page.evaluate(() => {
    const controls = document.querySelectorAll("a, button:enabled, input, select, [role=button], [role=slider]");
    window.unreached = new Set([...controls].filter((control) => control.checkVisibility()));
    addEventListener("focusin", ({ target }) => {
      const halo = target.querySelector(":scope > .halo");
      const ring = halo ? getComputedStyle(halo).stroke : getComputedStyle(target).outlineStyle;
      if (ring !== "none") window.unreached.delete(target);
    });
  });
  const count = await lab.page.evaluate(() => window.unreached.size);
  assert.ok(count > 30);
  await press(lab, "Tab", count + 5);
  assert.deepEqual(await lab.page.evaluate(() => [...window.unreached].map((control) => control.outerHTML)), []);
}, STILL);

it("gives a screen reader the state as tables, and a storm of elections as a few sentences", async (lab) => {
  await lab.visit();
  const storm = "crash @leader\nwait 3s\nstart n1\nstart n2\nstart n3\nwait until settled\n".repeat(10);
  await lab.open(`raftlab 1\ncluster 3\nwait until settled\n${storm}cut n1 -> n2\n`);
  const tables = lab.page.getByRole("region", { name: "The cluster as tables" });
  await tables.getByRole("status").evaluate((status) => {
    window.spoken = 0;
    new MutationObserver(() => window.spoken++).observe(status, { characterData: true, childList: true, subtree: true });
  });
  await lab.speed("10× speed");
  await lab.click("Play");
  await tables.getByRole("row", { name: "n1 n2", exact: true }).waitFor({ state: "attached" });
  await tables.getByRole("row", { name: "a leader in term" }).waitFor({ state: "attached" });
  await tables.getByRole("status").filter({ hasText: /leads term 1\d/ }).waitFor({ state: "attached" });
  // Twenty changes of the sentence went by.
  assert.ok((await lab.page.evaluate(() => window.spoken)) <= 8);
});

it("moves nothing by itself under reduced motion", async (lab) => {
  await lab.visit();
  await lab.button("Play").waitFor();
  assert.equal(await lab.seconds(), 0);
}, STILL);

it(
  "fits 390 px, and takes a lesson by touch",
  async (lab) => {
    const fits = async (view) => assert.equal(await lab.page.evaluate(() => document.documentElement.scrollWidth), 390, view);
    await lab.visit();
    for (const link of await lab.page.getByRole("navigation").getByRole("link").all()) {
      await link.tap();
      await link.and(lab.page.locator("[aria-current]")).waitFor();
      await fits(await link.textContent());
    }
    await lab.visit("open=lessons/01-electing-a-leader");
    for (let number = 1; number < 13; number++) {
      await lab.sees(new RegExp(`^${number} of`), ".step");
      await fits(`caption ${number}`);
      await lab.page.locator(".moves .primary").tap();
    }
    await lab.node("n3").tap();
    await lab.button("Crash").tap();
    await lab.button("Play").first().tap();
    await lab.sees(/n[1245] leads term/, ".sentence");
    await lab.button("Check").tap();
    await lab.sees("✓ Solved");
    await fits("the challenge");
    const isSmall = (controls) => controls.filter((control) => control.checkVisibility() && control.offsetHeight < 24).map((control) => control.outerHTML);
    assert.deepEqual(await lab.page.locator("button:not(.link), select").evaluateAll(isSmall), []);
    assert.deepEqual(await findings(lab, "a phone"), []);
  },
  { ...STILL, viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true, notInFirefox: "the driver cannot tap" },
);

// Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
const DEFICIENCIES = {
  protanopia: [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
  deuteranopia: [[0.367, 0.861, -0.228], [0.28, 0.673, 0.047], [-0.012, 0.043, 0.969]],
  tritanopia: [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
};

it("keeps each term's colour apart from the next one's, with any colour blindness", async (lab) => {
  await lab.visit();
  const distances = (matrix) => {
    const probe = document.body.appendChild(document.createElement("i"));
    const convert = (colour, space) => {
      probe.style.color = `color-mix(in ${space}, ${colour}, ${colour})`;
      return getComputedStyle(probe).color.match(/-?[\d.]+(e-\d+)?/g).map(Number);
    };
    const seen = [1, 2, 3, 4, 5, 6, 7, 8, 1].map((term) => {
      probe.className = `t${term}`;
      const rgb = convert("var(--hue)", "srgb-linear");
      const mixed = matrix.map((row) => Math.max(0, row[0] * rgb[0] + row[1] * rgb[1] + row[2] * rgb[2]));
      return convert(`color(srgb-linear ${mixed.join(" ")})`, "oklab");
    });
    return seen.slice(1).map((colour, term) => Math.hypot(...colour.map((value, axis) => value - seen[term][axis])));
  };
  for (const colorScheme of ["light", "dark"]) {
    await lab.page.emulateMedia({ colorScheme });
    for (const [name, matrix] of Object.entries(DEFICIENCIES)) {
      const apart = await lab.page.evaluate(distances, matrix);
      // In Oklab, about 0.02 is just noticeable.
      assert.ok(Math.min(...apart) >= 0.06, `${colorScheme}, ${name}: ${apart.map((distance) => distance.toFixed(2))}`);
    }
  }
}, { ...STILL, notInFirefox: "the driver cannot change the theme" });

audit("an etcd host's prompt, log or flags", async (lab, look) => {
  await lab.visit("open=incidents/02-three-to-five&act=2");
  await lab.sees("member count is unequal", ".exit");
  for (const pane of ["Prompt", "Log", "Flags"]) {
    await lab.click(pane);
    await look(pane);
  }
});

it("has styles that the oldest browsers in the manual understand", () => {
  const styles = readFileSync(join(root, "dist/style.css"), "utf8");
  assert.doesNotMatch(styles, /light-dark\(/);
  assert.equal(styles.match(/-webkit-user-select/g).length, styles.match(/[^-]user-select/g).length);
});
