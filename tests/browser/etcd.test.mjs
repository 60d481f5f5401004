// An operator at the Terminal tab, and the incidents.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { raftlab, suite } from "./support.mjs";

const it = suite();
const TRANSCRIPT = '[aria-label="Transcript"]';

async function newCluster(lab, version) {
  await lab.visit();
  await lab.tab("Terminal");
  await lab.page.getByLabel("Version of the new etcd cluster").selectOption({ label: `etcd ${version}` });
  await lab.click("New etcd cluster");
  await lab.sees(`A model of etcd ${version}`, ".badge");
}

async function promptOf(lab, host) {
  await lab.page.getByLabel("Host", { exact: true }).selectOption({ label: host });
  return lab.page.getByLabel(`Command on ${host}`);
}

async function run(lab, host, line) {
  const prompt = await promptOf(lab, host);
  await prompt.fill(line);
  await prompt.press("Enter");
  await lab.page.waitForFunction(() => !document.querySelector(".prompt textarea").value && !document.querySelector(".badge.busy"));
}

function join(host, names) {
  const list = names.map((name) => `${name}=@${name}.peer`).join(",");
  return `etcd --name ${host} --initial-cluster-state existing --initial-cluster ${list} \\
    --listen-peer-urls @${host}.peer --initial-advertise-peer-urls @${host}.peer \\
    --listen-client-urls @${host}.client --advertise-client-urls @${host}.client`;
}

it("growing from three to five fails twice at the prompt, and is repaired there", async (lab) => {
  const add = (host) => `ETCDCTL_API=2 etcdctl --endpoints @a.client member add ${host} @${host}.peer`;
  await newCluster(lab, "3.2");
  await run(lab, "a", "sleep 9");
  await lab.sees("3 registered, 3 running, 2 needed", ".island");

  await run(lab, "d", add("d"));
  await lab.sees("Added member named d", TRANSCRIPT);
  await lab.sees("4 registered, 3 running, 3 needed", ".island");
  await lab.sees("Never started", '[data-node="d"]');
  await run(lab, "d", join("d", ["a", "b", "c", "d", "e"]));
  await lab.sees(/d exited with code 1: .*member count is unequal/, ".exit");
  await lab.sees("Exited 1", '[data-node="d"]');

  await run(lab, "e", add("e"));
  await lab.sees("has no leader", TRANSCRIPT);
  await lab.sees("d is not connected", `${TRANSCRIPT} .why`);

  const prompt = await promptOf(lab, "d");
  await prompt.press("ArrowUp");
  await run(lab, "d", (await prompt.inputValue()).replace(",e=@e.peer", ""));
  await run(lab, "e", "sleep 7");
  await run(lab, "e", add("e"));
  await lab.click("Start to join");
  await lab.click("Run");
  await run(lab, "e", "sleep 2");
  await run(lab, "e", "etcdctl --endpoints @e.client put colour teal");
  await lab.sees("5 registered, 5 running, 3 needed", ".island");
  assert.equal(await lab.page.locator(`${TRANSCRIPT} pre`).last().textContent(), "OK");
  assert.equal(await lab.page.locator(".exit").count(), 0);

  const digest = await lab.digest();
  assert.equal(JSON.parse(raftlab(["run", "-", "--json"], await lab.text()).stdout).digest, digest);
});

it("the prompt is a shell, and a restart outlasts asking for the version", async (lab) => {
  await newCluster(lab, "3.4");
  await run(lab, "a", "sleep 9; n=$(etcdctl member list | wc -l)");
  const prompt = await promptOf(lab, "a");
  for (const line of ["for key in x y; do", 'etcdctl put $key "<b>$n" && etcdctl get $key', "done"]) {
    await prompt.pressSequentially(line);
    await prompt.press("Enter");
  }
  await lab.sees(/OK\s+y\s+<b>3/, TRANSCRIPT);
  assert.match(await lab.text(), /^a% for key in x y; do\n> etcdctl put .*\n> done$/m);
  await lab.tab("Terminal");

  await run(lab, "a", "etcd --version");
  await run(lab, "a", "systemctl restart etcd");
  await run(lab, "a", "sleep 3");
  await lab.sees("3 registered, 3 running, 2 needed", ".island");
});

it("the prompt completes words, and keeps a line that it cannot run", async (lab) => {
  await newCluster(lab, "3.5");
  const prompt = await promptOf(lab, "b");
  for (const start of ["etcdc", "--endp", "@c", "mem", "l"]) {
    await prompt.pressSequentially(start);
    await prompt.press("Tab");
  }
  assert.equal(await prompt.inputValue(), "etcdctl --endpoints @c.client member list ");
  await prompt.press("Tab");
  assert.equal(await lab.page.locator(":focus").textContent(), "Run");

  for (const [line, cause] of [
    ["etcdctl put k v && vim", "no program vim"],
    ["cat <(ls)", "no process substitution"],
    ["etcdctl member remove @e.id", "no member has been registered"],
  ]) {
    await prompt.fill(line);
    await prompt.press("Enter");
    await lab.sees(cause, ".complaint, .notice");
    assert.equal(await prompt.inputValue(), line);
  }
});

it("an incident opens at an act, with its clusters apart and each member's log and flags", async (lab) => {
  await lab.visit("incidents");
  assert.equal(await lab.page.locator(".incident").count(), 16);
  const upstream = lab.page.getByRole("link", { name: "tikv/raft-rs/issues/555" });
  assert.equal(await upstream.getAttribute("href"), "https://github.com/tikv/raft-rs/issues/555");
  await lab.page.getByRole("link", { name: "Why: Cluster ID mismatch" }).click();
  await lab.sees("2 Why", ".acts [aria-current]");
  await lab.sees("4 registered, 3 running, 3 needed", ".island.quorum");
  await lab.sees("4 registered, 1 running, 3 needed", ".island.minority");

  await lab.node("d").click();
  await lab.click("Flags");
  await lab.sees(/--initial-cluster-state\s*new/, ".flags tr");
  await lab.click("Log");
  await lab.sees("cluster ID mismatch", '[aria-label="Log"] .failed');
  const [download] = await Promise.all([lab.page.waitForEvent("download"), lab.click("Download")]);
  assert.match(await readFile(await download.path(), "utf8"), /I \| etcdmain: etcd Version: 3\.4\.23/);

  await lab.click("3 The fix");
  await lab.sees("3 The fix", ".acts [aria-current]");
  await lab.seek("End");
  await lab.sees("4 registered, 4 running, 3 needed", ".island.whole");
});
