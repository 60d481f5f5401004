// The Diagnose view: from a paste to a cause, a run in the playground, and a reply to share.

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { raftlab, root, suite } from "./support.mjs";

const it = suite();
const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };
const paste = (name) => readFileSync(join(root, `tests/report/pastes/${name}.txt`), "utf8");
const file = (name, content) => ({ name, mimeType: "text/plain", buffer: Buffer.from(content) });
const add = (lab, files) => lab.page.locator(".report input[type=file]").setInputFiles(files);
const box = (lab) => lab.page.getByLabel("Report", { exact: true });

async function diagnose(lab, text) {
  await lab.visit("diagnose");
  await box(lab).fill(text);
  await lab.click("Diagnose");
  await lab.page.locator(".report .listing").waitFor();
}

async function copied(lab, button) {
  await lab.page.evaluate(() => navigator.clipboard.writeText(""));
  await lab.click(button);
  // `waitForFunction` takes any promise for success, so it would read the clipboard only once.
  const poll = async () => {
    let text = "";
    while (!text) text = await navigator.clipboard.readText();
    return text;
  };
  return (await lab.page.waitForFunction(poll)).jsonValue();
}

it(
  "a paste gets its cause, with the evidence marked, from a worker that loads only then",
  async (lab) => {
    await lab.visit("diagnose");
    assert.equal(lab.page.workers().length, 0);
    await lab.page.evaluate((text) => navigator.clipboard.writeText(text), paste("09"));
    await box(lab).press("Control+v");
    await lab.sees("Shown by your report", "[data-cause=already-bootstrapped]");
    assert.equal(lab.page.workers().length, 1);
    await lab.sees("Reproduced in the simulator");
    await lab.sees("Fix, tried in the simulator");
    assert.match(await lab.page.locator(".line.marked").textContent(), /^19.*already been bootstrappedA$/);
    await lab.click("Evidence A, line 19");
    await lab.page.locator("#line-0-19.sought:focus").waitFor();
    assert.match(await copied(lab, "Copy commands"), /verified-on-core-a[\s\S]*member remove/);
  },
  CLIPBOARD,
);

it("the reproduction and the fix open in the playground, and Back finds the diagnosis as it was", async (lab) => {
  await diagnose(lab, paste("09"));
  await lab.click("Watch it happen");
  const digest = await lab.digest();
  const reproduction = await lab.text();
  assert.match(reproduction, /core-b=192\.0\.2\.52/);
  assert.equal(JSON.parse(raftlab(["run", "--json", "-"], reproduction).stdout).digest, digest);
  await lab.page.goBack();
  await lab.click("Watch the fix");
  assert.match(await lab.text(), /member add core-b/);
});

it(
  "what is shared has stand-ins until the user opts out",
  async (lab, newLab) => {
    await diagnose(lab, `${paste("09")}\nETCD_ROOT_PASSWORD=hunter2`);
    const reply = await copied(lab, "Copy as Markdown");
    assert.match(reply, /^\*Names and addresses in this reply are made up.*\n\n### member-\d has lost its data/);
    assert.doesNotMatch(reply, /core-b|192\.0\.2\.52|hunter2|PXE/);
    await lab.click("Watch it happen");
    await lab.digest();
    const links = [await lab.link(), reply.match(/\(<(\S+)>\)/)[1]];
    assert.equal(links[0], links[1]);
    const reader = await (await newLab()).visit(links[0].split("#")[1]);
    assert.match(await reader.text(), /^(?![\s\S]*core-b)[\s\S]*already been bootstrapped/);

    await lab.page.goBack();
    await lab.page.getByLabel("Replace names and addresses when sharing").uncheck();
    assert.match(await copied(lab, "Copy as Markdown"), /^(?![\s\S]*hunter2)### core-b has lost its data/);
  },
  CLIPBOARD,
);

it("a correction changes the diagnosis, and a wrong one is refused", async (lab) => {
  await diagnose(lab, paste("25"));
  await lab.page.getByText("Read: version unknown · 4 voters").click();
  await lab.page.getByLabel("etcd version").fill("latest");
  await lab.click("Correct");
  await lab.sees("no version of etcd", "[role=alert]");
  await lab.page.getByLabel("etcd version").fill("3.4.9");
  await lab.page.getByLabel("Voters").fill("7");
  await lab.click("Correct");
  await lab.sees("Read: etcd 3.4.9 · 7 voters");
  await lab.sees("Settle it before you act", "[data-cause=quorum-lost]");
});

it("when nothing fits it says so, offers no commands, and shows markup as text", async (lab) => {
  await diagnose(lab, `After a weekend, our etcd acts up.\nError: <img src=x onerror=alert(1)>`);
  await lab.sees("No cause found");
  await lab.sees("Error: <img src=x onerror=alert(1)>", ".finding code");
  await lab.sees("etcdctl member list", ".finding");
  assert.equal(await lab.page.locator(".diagnose :is(pre, img)").count(), 0);
  await lab.click("Edit");
  assert.match(await box(lab).inputValue(), /^After a weekend/);
});

it("several members' logs make a timeline whose entries lead to their lines", async (lab) => {
  const folder = join(root, "tests/report/logs/leader-kill");
  const logs = readdirSync(folder).filter((name) => name.endsWith(".log"));
  await lab.visit("diagnose");
  await add(lab, logs.map((name) => join(folder, name)));
  await lab.click("Timeline");
  const leaders = await lab.page.locator(".history ol").first().locator("li > span").allTextContents();
  assert.deepEqual(leaders.map((text) => text.split(" ")[0]), ["No", "infra2", "No", "infra0"]);
  assert.equal(await lab.page.locator(".member-lanes .lead").count(), 2);
  await lab.page.locator(".history li", { hasText: "infra2 restarts" }).getByRole("button").click();
  await lab.sees("restarting member", ".line.sought");
  await lab.click("Edit");
  await lab.click("Remove infra1.log");
  await lab.click("Diagnose");
  await lab.click("Timeline");
  await lab.sees("There is no log of");
});

it("a dropped UTF-16 file is read", async (lab) => {
  await lab.visit("diagnose");
  const dataTransfer = await lab.page.evaluateHandle(
    (bytes) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(bytes)], "out.txt"));
      return data;
    },
    [...Buffer.from(`\ufeff${paste("17").replaceAll("\n", "\r\n")}`, "utf16le")],
  );
  await lab.page.dispatchEvent(".answers", "drop", { dataTransfer });
  await lab.sees("Another process holds port 2380");
});

it("a long log shows progress, can be cancelled, and is folded around its evidence", async (lab) => {
  const filler = "2021-06-03 09:12:40.218950 I | mvcc: store.index: compact 12\n".repeat(150_000);
  await lab.visit("diagnose");
  // The worker is held back, so that there is something to cancel however fast the machine is.
  await lab.page.context().route("**/worker.js", () => {}, { times: 1 });
  await add(lab, [file("long.log", filler + paste("17") + filler)]);
  await lab.page.getByRole("progressbar").waitFor();
  await lab.click("Cancel");
  await lab.sees("long.log", ".files");
  await lab.glimpses(/Reading the report… [1-9]/, ".diagnose", () => lab.click("Diagnose"));
  await lab.sees("150011", ".line.marked");
  const shown = await lab.page.locator(".line").count();
  assert.ok(shown < 100, `${shown} lines`);
  await lab.page.locator(".fold").first().click();
  await lab.page.locator("#line-0-9").waitFor();
});

it("a file that is too large or not text is refused, and the typed text stays", async (lab) => {
  const huge = join(tmpdir(), `raftlab-${process.pid}.log`);
  writeFileSync(huge, "");
  truncateSync(huge, 101 << 20);
  try {
    await lab.visit("diagnose");
    await box(lab).fill("my notes");
    await add(lab, [huge]);
    await lab.sees("larger than the limit of 100 MB", "[role=alert]");
  } finally {
    rmSync(huge);
  }
  await lab.page.getByRole("button", { name: /^Remove/ }).click();
  await add(lab, [file("logs.zip", [0x50, 0x4b, 3, 4, 0, 0])]);
  await lab.sees("logs.zip is not text", "[role=alert]");
  assert.equal(await box(lab).inputValue(), "my notes");
});

it(
  "the example fits a phone",
  async (lab) => {
    await lab.visit("diagnose");
    await lab.click("Try an example");
    await lab.sees("d lists five members, but the cluster has four");
    assert.ok((await lab.page.evaluate(() => document.documentElement.scrollWidth)) <= 390);
  },
  { viewport: { width: 390, height: 844 } },
);

it("Next plays the fix to a cluster that works, and nothing of the report is stored", async (lab) => {
  await diagnose(lab, paste("09"));
  await lab.click("Watch the fix");
  await lab.sees("The fix", ".said");
  await lab.speed("10× speed");
  // Each step has a caption of its own.
  const isOver = lab.page.locator('.moves .primary[aria-disabled="true"]');
  for (let presses = 0; presses < 60 && !(await isOver.count()); presses++) {
    await lab.page.locator(".moves .primary").dispatchEvent("click");
    await lab.page.waitForTimeout(250);
  }
  await isOver.waitFor();
  await lab.sees("Writes can commit", ".sentence");
  await lab.sees("Follower", '[data-node="core-b"]');
  await lab.click("Write");
  await lab.page.goBack();
  await lab.click("Watch it happen");
  await lab.digest();
  assert.doesNotMatch(await lab.page.evaluate(() => JSON.stringify([localStorage, sessionStorage])), /core-b|192\.0\.2/);
});

it("says when files join a report or are of another cluster, and starts a new report without losing the last", async (lab) => {
  const logs = (name) => [0, 1, 2].map((member) => join(root, `tests/report/logs/${name}/infra${member}.log`));
  await lab.visit("diagnose");
  await add(lab, logs("leader-kill"));
  await lab.button("Timeline").waitFor();
  assert.equal(await lab.page.locator(".doubts").count(), 0);
  await add(lab, logs("rolling-restart"));
  await lab.sees(/different clusters.*You added 3 files/, ".doubts");
  await lab.click("Diagnose only what I added");
  await lab.page.locator(".doubts").waitFor({ state: "detached" });
  await lab.button("Timeline").waitFor();
  assert.equal(await lab.page.locator(".listing h3").count(), 3);
  await lab.click("Previous report");
  await lab.sees("different clusters", ".doubts");
  await lab.click("New report");
  await lab.button("Try an example").waitFor();
});

it("where there is no clipboard, as on a LAN address, the reply is shown for copying by hand", async (lab) => {
  await lab.page.addInitScript(() => Object.defineProperty(window, "isSecureContext", { value: false }));
  await diagnose(lab, paste("09"));
  await lab.page.getByText("Which stand-in is which").click();
  await lab.sees(/core-bmember-\d/, ".stand-ins tr");
  await lab.click("Copy as Markdown");
  const dialog = lab.page.getByRole("dialog", { name: "Copy by hand" });
  const selected = await dialog.getByLabel("Reply").evaluate((area) => area.value.slice(area.selectionStart, area.selectionEnd));
  assert.match(selected, /^### member-\d has lost its data[\s\S]*are stand-ins[\s\S]*raftlab serve --port/m);
  await lab.click("Close", dialog);
  await dialog.waitFor({ state: "detached" });
});

const K3S_QUOTA = `May 02 03:10:11 rack-1 k3s[811]: {"level":"warn","ts":"2025-05-02T03:10:11.002Z","caller":"etcdserver/server.go:2310","msg":"message exceeded backend quota; raising alarm","quota-size-bytes":0,"quota-size":"0 B","error":"etcdserver: no space"}
May 02 03:10:12 rack-1 k3s[811]: E0502 03:10:12.120000     811 status.go:71] apiserver received an error: etcdserver: mvcc: database space exceeded`;

it(
  "a k3s log with a full quota gets k3s's own steps, each with its check and its Copy",
  async (lab) => {
    await diagnose(lab, K3S_QUOTA);
    await lab.sees("Follows the manual of k3s", "[data-cause=quota-exceeded]");
    assert.equal(await lab.page.getByLabel("How etcd is run").locator("option:checked").textContent(), "k3s");
    const steps = await lab.page.locator("[data-cause=quota-exceeded] > .steps > li:has(pre)").allTextContents();
    assert.ok(steps.length >= 5 && steps.every((step) => /^On .*Check: /s.test(step)), steps.join("\n"));
    assert.match(await copied(lab, "Copy step 1"), /\([\s\S]*rancher\/k3s[\s\S]*alarm list[\s\S]*\)\n$/);
    assert.doesNotMatch(await copied(lab, "Copy commands"), /member add/);
    await lab.page.locator(".copyable > div > pre").first().click({ clickCount: 3 });
    assert.equal(await lab.page.evaluate(() => getSelection().toString().trim()), "", "half a step can be selected");
  },
  CLIPBOARD,
);

it(
  "until the deployment is chosen the plan stands in words, and the choice outlasts a correction",
  async (lab) => {
    await diagnose(lab, "Error: etcdserver: mvcc: database space exceeded");
    await lab.sees("How is etcd run?", ".banner");
    assert.equal(await lab.page.locator(".steps pre:visible").count(), 0);
    await lab.page.getByLabel("How etcd is run").selectOption({ label: "Talos" });
    await lab.sees("talosctl", ".steps pre:visible");
    await lab.page.getByText("Read: ").click();
    await lab.page.getByLabel("Voters").fill("5");
    await lab.click("Correct");
    await lab.sees("5 voters · Talos");
  },
  CLIPBOARD,
);

it("the risky steps of a cause that is only possible are folded away", async (lab) => {
  const folder = join(root, "tests/report/varied");
  const name = readdirSync(folder).find((it) => it.startsWith("db-corrupt.possible."));
  await diagnose(lab, readFileSync(join(folder, name), "utf8"));
  const marks = lab.page.locator(".finding").first().getByText("Changes data or members").filter({ visible: true });
  assert.equal(await marks.count(), 0);
  await lab.page.getByText("The report does not prove this cause").first().click();
  await marks.first().waitFor();
});

it("another system's report is named, and gets no commands", async (lab) => {
  await diagnose(lab, "[2024-03-01 10:00:00,123] WARN [RaftManager id=1] Connection to node 2 could not be established. (org.apache.kafka.clients.NetworkClient)\nTwo of our three brokers are down, and we have lost quorum.");
  await lab.sees("This seems to be about Kafka");
  assert.equal(await lab.page.locator(".diagnose pre").count(), 0);
});

it("a folder is read with its gzip files, and what is not text is left out by name", async (lab) => {
  const folder = mkdtempSync(join(tmpdir(), "raftlab-"));
  try {
    mkdirSync(join(folder, "old"));
    writeFileSync(join(folder, "old/etcd.log.1.gz"), gzipSync(paste("17")));
    writeFileSync(join(folder, "db"), Buffer.alloc(100));
    await lab.visit("diagnose");
    const [chooser] = await Promise.all([lab.page.waitForEvent("filechooser"), lab.click("Add a folder")]);
    await chooser.setFiles(folder);
    await lab.sees("Another process holds port 2380");
    await lab.sees(/not text, and are left out: \S+\/db$/, ".answers > p");
  } finally {
    rmSync(folder, { recursive: true });
  }
}, { notInFirefox: "the driver cannot choose a folder" });
