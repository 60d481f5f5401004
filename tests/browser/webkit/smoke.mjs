// One pass through each part of the page in WebKitGTK. scripts/test-webkit runs it. Any console error fails a test.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { linkTo, packed, raftlab, root, serve } from "../support.mjs";
import { KEYS, WebKit } from "./driver.mjs";
import { collectErrors } from "./errors.mjs";

const webkit = new WebKit();
const server = await serve();
const errors = collectErrors(server);
before(async () => console.log(await webkit.start()));
after(() => webkit.stop().finally(server.stop));

/**
 * @param {string} name
 * @param {() => Promise<void>} body
 */
function it(name, body) {
  test(name, async () => {
    try {
      await body();
    } finally {
      await photograph(name);
      assert.deepEqual(errors.splice(0), []);
    }
  });
}

/**
 * ImageMagick takes the picture, because the driver often leaves a request for one unanswered.
 * @param {string} name
 */
async function photograph(name) {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  await webkit.run(() => new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted))));
  execFileSync("import", ["-window", "root", join(folder, `${name.replaceAll(/\W+/g, "-")}.png`)]);
}

/** @param {string} fragment */
async function visit(fragment) {
  await webkit.load(`${server.site}#${fragment}`);
  await webkit.find("html[data-ready]");
}

/** @param {string} name */
async function press(name) {
  await webkit.find("html:not(:has(.badge.busy))");
  await webkit.click("button:enabled", new RegExp(`^${name}$`));
}

/** @returns {Promise<string>} */
async function digest() {
  await webkit.find("html[data-digest]");
  return webkit.run(() => document.documentElement.dataset.digest);
}

/** @returns {Promise<string>} */
async function scenarioText() {
  await webkit.click("[role=tab]", /^Scenario$/);
  await webkit.find(".editor .line", /raftlab 1/);
  return webkit.read(".editor textarea", "value");
}

/** @type {(command: string, text: string) => any} */
const natively = (command, text) => JSON.parse(raftlab([command, "--json", "-"], text).stdout);
/** @type {(selector: string) => Promise<DOMRect>} */
const boxOf = (selector) => webkit.run((it) => document.querySelector(it).getBoundingClientRect().toJSON(), selector);
/** @type {(number: number) => Promise<string>} */
const atCaption = (number) => webkit.find(".guide:not(.past) .step", new RegExp(`^${number} of`));

it("the page starts and elects a leader", async () => {
  await visit("");
  await webkit.find(".sentence", /leads term/);
  await webkit.find(".node.leader");
});

it("an error in the page would be seen", async () => {
  await webkit.run(() => console.error("on purpose"));
  assert.deepEqual(errors.splice(0), ["on purpose"]);
});

for (const [kind, path] of [
  ["Raft", "public/scenarios/examples/2-minority-write.raft"],
  ["etcd", "public/scenarios/incidents/02-three-to-five.raft"],
  ["a panic in raft-rs", "tests/scenarios/wiped-follower-panic.raft"],
]) {
  it(`a scenario with ${kind} has the command line's digest`, async () => {
    const text = readFileSync(join(root, path), "utf8");
    await visit(linkTo(text));
    assert.equal(await digest(), natively("run", text).digest);
    await webkit.type('[aria-label="Playhead"]', KEYS.End);
    await webkit.find("html:not(:has(.badge.busy)) .node.leader");
  });
}

it("the course draws a lesson's picture within its card", async () => {
  await visit("lessons");
  await webkit.find(".chapter .picture svg");
  const [card, picture] = [await boxOf(".chapter li"), await boxOf(".chapter .picture")];
  assert.ok(Math.abs(picture.left - card.left - (card.right - picture.right)) < 1, "the picture is not centred in its card");
});

it("a dialog is no taller than its contents", async () => {
  await visit(linkTo("raftlab 1\ncluster 3\nwait 1s\n"));
  await press("What if…");
  await webkit.find("dialog[open]");
  const { height } = await boxOf("dialog[open]");
  assert.ok(height < 400, `${height} px`);
});

it("a lesson steps and presents", async () => {
  await visit("open=lessons/08-figure-8-overwritten");
  await atCaption(1);
  await press("Next ›");
  await atCaption(2);
  await press("Present");
  await atCaption(1);
  await webkit.type("body", KEYS.PageDown);
  await atCaption(2);
  await webkit.find(".presenting .logs .marked");
});

it("saved work and its link open again", async () => {
  await visit(linkTo("raftlab 1\ncluster 3\ncampaign n1\nwait 1s\n"));
  await digest();
  await webkit.type('[aria-label="Playhead"]', KEYS.End);
  await press("Crash");
  await webkit.find('.node[aria-label*="Crashed"]');
  const [text, expected, saved] = [await scenarioText(), await digest(), await webkit.run(() => location.hash)];
  assert.match(text, /^crash n1$/m);
  assert.match(saved, /^#work=/);
  await press("Share");
  const link = new URL(await webkit.read("dialog[open] input[readonly]", "value"));
  await photograph("Share");
  for (const fragment of [saved, link.hash]) {
    await visit(fragment.slice(1));
    assert.deepEqual([await digest(), await scenarioText()], [expected, text]);
  }
});

it("the worker diagnoses a report", async () => {
  await visit("diagnose");
  await press("Try an example");
  await webkit.find(".finding h2", /d lists five members, but the cluster has four/);
  await webkit.find(".finding", /Reproduced in the simulator/);
});

it("the worker reads a recording", async () => {
  await visit("recordings");
  await press("Try etcd losing its leader");
  await webkit.find(".about", /Logs of etcd/);
  await webkit.type('[aria-label="Playhead"]', KEYS.End);
  await webkit.find(".sentence", /leads term/);
});

it("a search finds what the command line finds", async () => {
  await visit("find-bugs");
  await webkit.click("label", /^Forget the vote/);
  await press("Search");
  assert.equal(await webkit.read(".found pre"), natively("search", "raftlab 1\ncluster 3\nset mistake forget-vote\n").found.scenario);
});

it("a measurement has the command line's median", async () => {
  const text = "raftlab 1\nseeds 20\nvary cluster 3 5\ncluster 3\nwait until settled\ncrash @leader\nmeasure failover wait until leader\n";
  await visit(packed(text, "measure"));
  await webkit.find("h3", /^Measured$/);
  const median = Math.round(natively("measure", text).groups[0].measures.failover.p50_ms);
  assert.equal(await webkit.read(".measure tbody td:nth-of-type(4)"), `${median.toLocaleString("en")} ms`);
});

it("a drill takes a command", async () => {
  await visit("drills/3/1");
  await webkit.type(".drill .prompt textarea", `etcdctl member list -w table${KEYS.Enter}`);
  await webkit.find(".drill .screen", /PEER ADDRS[\s\S]*kv-b/);
});
