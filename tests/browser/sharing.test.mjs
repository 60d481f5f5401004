// Links, files and pictures.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { linkTo, packed, raftlab, root, suite } from "./support.mjs";

const it = suite();
const SHORT = "raftlab 1\ntitle Short\ncluster 3\nwait 3s\nput x 1\nwait 1s\n";

async function downloaded(lab, button) {
  const [download] = await Promise.all([lab.page.waitForEvent("download"), lab.click(button)]);
  return [download.suggestedFilename(), readFileSync(await download.path(), "utf8")];
}

it("a hundred random clicks give one digest live, in a new profile and on the command line", async (lab, newLab) => {
  let state = 7;
  const below = (count) => {
    state = (state * 48271) % 2147483647;
    return state % count;
  };
  await lab.visit();
  await lab.speed("Real time");
  await lab.tab("Inspector");
  const kinds = [
    ".actions button",
    ".actions button",
    ".inspector button:not([type=submit])",
    ".inspector button[type=submit]",
    ".node .body",
    ".message .pill",
    ".transport .row:first-child > button",
  ];
  for (let clicks = 0; clicks < 100; ) {
    const spot = await lab.page.evaluate(
      ([selector, choice]) => {
        const all = document.querySelectorAll(selector);
        const target = all[choice % all.length];
        target?.scrollIntoView({ block: "nearest" });
        const box = target?.getBoundingClientRect();
        return box && [box.x + box.width / 2, box.y + box.height / 2];
      },
      [kinds[below(kinds.length)], below(1000)],
    );
    if (!spot) continue;
    await lab.page.mouse.click(...spot);
    clicks++;
  }
  const link = await lab.link();
  const [text, live] = [await lab.text(), await lab.digest()];
  assert.ok(text.split("\n").length > 20 && link.length < 2000, text);

  const other = await (await newLab()).visit(new URL(link).hash.slice(1));
  assert.deepEqual([await other.digest(), JSON.parse(raftlab(["run", link, "--json"]).stdout).digest], [live, live], text);
  await other.sees(await lab.page.locator(".transport .clock").textContent(), ".transport .clock");
});

it("every bundled scenario has the command line's digest", async (lab) => {
  const folder = join(root, "public/scenarios");
  for (const file of readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".raft"))) {
    const { digest } = JSON.parse(raftlab(["run", join(folder, file), "--json"]).stdout);
    await lab.visit(`open=${file.slice(0, -".raft".length)}`);
    await lab.page.locator(`html[data-digest="${digest}"]`).waitFor();
  }
});

it("Share gives the file, Markdown, and pictures that stand alone", async (lab) => {
  await lab.visit();
  await lab.open(SHORT);
  await lab.seek("End");
  await lab.click("Share");
  assert.deepEqual(await downloaded(lab, "Download .raft"), ["short.raft", SHORT]);
  const markdown = await lab.page.getByLabel("Markdown for an issue").inputValue();
  for (const part of ["### Short", "becomes leader", "#run=1.", SHORT]) assert.ok(markdown.includes(part), part);
  for (const picture of ["Cluster", "Timeline", "Diagram"]) {
    const [, svg] = await downloaded(lab, `${picture} as SVG`);
    const viewer = await lab.page.context().newPage();
    await viewer.goto(`data:image/svg+xml,${encodeURIComponent(svg)}`);
    assert.ok((await viewer.locator("svg text").allTextContents()).includes("n2"), picture);
    assert.match(svg, /fill="rgb\(11, 114, 133\)"/);
    await viewer.close();
  }
}, { acceptDownloads: true });

it("a picture of another Raft says that it is not raft-rs", async (lab) => {
  await lab.visit("open=lessons/25-without-saving-the-vote");
  await lab.sees("Not raft-rs", ".badges");
  await lab.click("Share");
  const [, svg] = await downloaded(lab, "Cluster as SVG");
  assert.match(svg, />Not raft-rs: Figure 2 of the paper<\/text>/);
}, { acceptDownloads: true });

it("a long link is advised against", async (lab) => {
  await lab.visit();
  await lab.open(`${SHORT}# ${randomBytes(2000).toString("hex")}\n`);
  await lab.click("Share");
  await lab.sees("Send the file", "dialog");
  await lab.sees("Download .raft", "dialog .primary");
});

it("a bad link says what is wrong with it", async (lab) => {
  const good = packed(`0 0123456789abcdef\n${SHORT}`);
  const cases = [
    [good, "This is not the run that the link was made from"],
    [good.slice(0, -9), "This link was cut short"],
    [`${good.slice(0, -9)}AAAAAAAAA`, "This link is damaged"],
    [good.replace("run=1", "run=2"), "from a newer Raftlab"],
    [packed(`0 0\n${"#".repeat(20_000_000)}`), "unpacks to more than the limit"],
  ];
  for (const [fragment, message] of cases) {
    await lab.visit(fragment);
    await lab.sees(message, ".notice");
  }
});

it("markup in a title, name, value or caption shows as text everywhere", async (lab) => {
  const markup = "<img src=x id=injected>";
  const text = `raftlab 1\ntitle "${markup}"\ncluster "<u>" b c\ncampaign "<u>"\nwait 1s\nput "<u>" "${markup}"\nsay "${markup}"\nwait 1s\n`;
  await lab.visit();
  await lab.open(text);
  await lab.seek("End");
  await lab.sees("<u> leads term 1", ".sentence");
  await lab.sees(markup, "main");
  assert.equal(await lab.page.title(), `${markup} · Raftlab`);
  const isClean = async () => assert.equal(await lab.page.locator("#injected, u").count(), 0);
  await lab.node("<u>").click();
  for (const tab of ["Story", "Inspector", "Scenario", "Messages"]) {
    await lab.tab(tab);
    await lab.sees(tab === "Messages" ? "<u>" : markup, "[role=tabpanel]");
    await isClean();
  }
  await lab.click("Open");
  await lab.sees(markup, ".shelf");
  await isClean();
  await lab.page.keyboard.press("Escape");
  await lab.click("Share");
  for (const picture of ["Cluster", "Timeline", "Diagram"]) {
    const [, svg] = await downloaded(lab, `${picture} as SVG`);
    assert.ok(svg.includes(">&lt;u&gt;<"), picture);
  }
  const [prose] = (await lab.page.getByLabel("Markdown for an issue").inputValue()).split("```");
  assert.doesNotMatch(prose, /(?<!\\)<(img|u)/);
}, { acceptDownloads: true });

it("every picture is well-formed XML, whatever characters a value holds", async (lab) => {
  await lab.visit(linkTo('raftlab 1\ncluster 3\nwait until settled\nput x "a\u001b\u0001\uffff<&"\nsay "b\u001b"\nwait 1s\n'));
  await lab.digest();
  await lab.seek("End");
  await lab.click("Share");
  for (const picture of ["Cluster", "Timeline", "Diagram"]) {
    const [, svg] = await downloaded(lab, `${picture} as SVG`);
    const errors = await lab.page.evaluate((text) => new DOMParser().parseFromString(text, "image/svg+xml").querySelectorAll("parsererror").length, svg);
    assert.equal(errors, 0, picture);
    if (picture === "Timeline") assert.match(svg, /a\ufffd/);
  }
}, { acceptDownloads: true });

it("warns before sharing a run that stops short, such as a lesson whose reveal fails", async (lab) => {
  await lab.visit(linkTo('raftlab 1\ncluster 3\nask "Who leads?"\noption "n1" if n1 is leader\nreveal "n1."\n'));
  await lab.click("Share");
  await lab.sees(/stops at line 5.*none of the question's options/, "dialog[open] [role=alert]");
});
