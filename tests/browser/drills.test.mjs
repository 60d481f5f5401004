import assert from "node:assert/strict";
import { findings, suite } from "./support.mjs";

const it = suite();
const CONFIG = "/etc/etcd/etcd.conf.yml";

async function type(lab, line) {
  const prompt = lab.page.locator(".drill .prompt textarea");
  await prompt.fill(line);
  await prompt.press("Enter");
}

it("a drill hides its cause, outlasts a reload, and ends in a debrief that marks the risky step", async (lab) => {
  await lab.visit();
  await lab.open('raftlab 1\ntitle "My own run"\ncluster 3\nput x 1\n');
  // On this seed, kv-b has the placeholder in its file and is down.
  await lab.visit("drills/3/1");
  await lab.sees("etcdMembersDown", ".alert");
  assert.equal(await lab.page.title(), "Drills · Raftlab");
  assert.doesNotMatch(await lab.page.locator("body").innerHTML(), /PRIVATE_IPV4|placeholder for|orders|<svg/);

  await type(lab, "start kv-b");
  await lab.sees("only the shell", ".drill .complaint");
  await type(lab, "ssh kv-b");
  await type(lab, "systemctl restart etcd");
  await lab.sees("Job for etcd.service failed", ".drill .screen");
  assert.equal(await lab.page.locator(".why").count(), 0);
  await lab.click("Check");
  await lab.sees("1 of the 3 voting members does not take a write", ".verdict");
  await lab.click("Hint");
  assert.deepEqual(await findings(lab, "a drill"), []);

  await lab.page.getByRole("link", { name: "Playground" }).click();
  assert.match(await lab.text(), /My own run/);
  await lab.visit("drills/3/1");
  await lab.page.reload();
  await lab.sees("Job for etcd.service failed", ".drill .screen");
  assert.equal(await lab.page.locator(".hints li").count(), 1);
  await type(lab, `vi ${CONFIG}`);
  const editor = lab.page.getByLabel(`${CONFIG} on kv-b`);
  await editor.fill((await editor.inputValue()).replace(/\$\{PRIVATE_IPV4\}/, "10.0.0.2"));
  await lab.page.reload();
  assert.match(await editor.inputValue(), /advertise-client-urls: http:\/\/10\.0\.0\.2:2379/);
  await lab.click("Save");
  await type(lab, "systemctl start etcd");
  await type(lab, "systemctl stop etcd");
  await type(lab, "systemctl start etcd");
  await lab.click("Check");

  await lab.sees("Repaired · Drill 3", ".debrief h2");
  await lab.sees("would not outlast a restart", ".debrief .summary");
  await lab.sees("Exited 1", ".picture");
  const risky = lab.page.locator(".steps .risky");
  assert.match(await risky.innerText(), /systemctl stop etcd\s+⚠ This left no failure to spare/);
  await lab.page.locator(".steps button").last().click();
  await lab.sees("3 registered, 3 running", ".picture");
  assert.deepEqual(await findings(lab, "a debrief"), []);

  await lab.click("Replay in the playground");
  await lab.sees("The alert etcdMembersDown goes off", ".guide");
  assert.match(await lab.text(), /kv-b% systemctl stop etcd\nwait 2s\nsay "This left no failure to spare/);
  await lab.click("Open");
  await lab.sees("My own run", "dialog[open]");
  await lab.page.keyboard.press("Escape");

  await lab.visit("drills/3/1");
  await lab.click("Start over");
  const prompt = lab.page.locator(".drill .prompt textarea");
  await prompt.fill("etcdctl mem");
  await lab.page.reload();
  assert.equal(await prompt.inputValue(), "etcdctl mem");
  await lab.visit("drills");
  await lab.page.getByRole("button", { name: /^Forget Drill 3/ }).click();
  await lab.page.reload();
  await lab.sees(/A rollout has stalled.*Repaired/, ".cards li");
  assert.equal(await lab.page.locator(".unfinished").count(), 0);
});

it("a surprise has no name until its debrief, and a damaged link or save is told of", async (lab) => {
  await lab.visit("drills");
  await lab.page.getByRole("link", { name: "Surprise me" }).click();
  await lab.page.waitForFunction(() => /^#drills\/surprise\/\d+$/.test(location.hash));
  await lab.sees("A surprise drill", ".alert");
  await type(lab, "hostname");
  await lab.visit("drills");
  await lab.page.locator(".unfinished").getByRole("link", { name: /^A surprise drill, seed/ }).click();
  await lab.sees("hostname", ".drill .screen");
  await lab.click("Give up");
  await lab.click("Show the debrief");
  await lab.sees(/Given up · Drill \d+: /, ".debrief h2");
  await lab.sees("not repaired", ".verdict");
  await lab.click("Start over");
  assert.equal(await lab.page.locator(".drill .typed").count(), 0);

  await lab.visit("drills/99/1");
  await lab.sees("There is no such drill", ".notice");
  await lab.page.evaluate(() => localStorage.setItem("raftlab.drill.3/1", '{"format":3}'));
  await lab.visit("drills/3/1");
  await lab.sees("a newer Raftlab has stored it", ".notice");
  await type(lab, "hostname");
  assert.equal(await lab.page.evaluate(() => localStorage.getItem("raftlab.drill.3/1")), '{"format":3}');
});

it("on a phone, each verdict and hint comes into view", async (lab) => {
  await lab.page.setViewportSize({ width: 390, height: 844 });
  await lab.visit("drills/12/1");
  for (const [button, selector] of [
    ["Check", ".verdict"],
    ["Hint", ".hints li:nth-child(1)"],
    ["Hint", ".hints li:nth-child(2)"],
  ]) {
    await lab.click(button);
    await lab.page.waitForFunction((it) => document.querySelector(it)?.getBoundingClientRect().bottom <= innerHeight, selector);
  }
});
