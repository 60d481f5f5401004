// Real logs, and any Raft's events, play in the page.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { findings, hold, holdRest, root, suite } from "./support.mjs";

const it = suite();
const WORK = "raftlab 1\ntitle \"Mine\"\ncluster a b c\nwait 2s\n";
const HOSTILE = '<img src=x onerror="alert(1)">';

const read = (path) => readFileSync(join(root, path));
const LOGS = Object.fromEntries([0, 1, 2].map((n) => [`infra${n}.log`, read(`tests/report/logs/leader-kill/infra${n}.log`)]));
const lines = (...events) => events.map((event, place) => `${JSON.stringify({ t_us: 1_000 * place, ...event })}\n`).join("");
const leads = (node, term) => ({ node, event: "state", term, role: "leader" });

/** Drops files, given by name, on the page. */
async function drop({ page }, files) {
  const packed = Object.entries(files).map(([name, content]) => [name, Buffer.from(content).toString("base64")]);
  const dataTransfer = await page.evaluateHandle((packed) => {
    const data = new DataTransfer();
    for (const [name, bytes] of packed) data.items.add(new File([Uint8Array.from(atob(bytes), (char) => char.charCodeAt(0))], name));
    return data;
  }, packed);
  await page.dispatchEvent("main", "drop", { dataTransfer });
}

/** All that the site has stored in the browser. */
function stored({ page }) {
  return page.evaluate(async () => JSON.stringify([{ ...localStorage }, (await indexedDB.databases()).map(({ name }) => name)]));
}

it("etcd's logs play, make up nothing, continue in the simulator and leave the user's work alone", async (lab) => {
  const { page } = lab;
  await lab.visit();
  await lab.open(WORK);
  const [address, before] = [page.url(), await stored(lab)];
  await lab.click("Open");
  await drop(lab, { ...LOGS, "infra1.log": gzipSync(LOGS["infra1.log"]) });
  await lab.sees(/Recording.*Logs of etcd.*2026-12-25.*infra0\.log, infra1\.log, infra2\.log/, ".about");
  for (const name of ["Write", "Crash", "Undo", "What if…", "Share", "Settings"]) assert.equal(await lab.button(name).count(), 0, name);
  assert.equal(await page.locator(".timer, .logs, .writable, g.link:not(.followed)").count(), 0);

  await lab.speed("10× speed");
  await lab.click("Play");
  await lab.sees("The recording ends here");
  await lab.sees("infra0 leads term", ".sentence");
  assert.match(await page.locator(".transport .clock").textContent(), /^16:44:\d\d\.\d{3}$/);
  assert.match(await lab.node("infra2").getAttribute("aria-label"), /Follower, follows infra0/);
  const [, file, number] = (await page.locator(".story .source cite").textContent()).match(/^(.*), line (\d+)$/);
  assert.equal(await page.locator(".story .source code").textContent(), String(LOGS[file]).split("\n")[number - 1]);
  assert.deepEqual(await findings(lab, "logs"), []);
  await lab.tab("Messages");
  await page.locator("#diagram .arrow").first().waitFor({ state: "attached" });
  await lab.node("infra1").press("Enter");
  await lab.sees(/Voted for\s*infra0.*Committed\s*not recorded/, ".inspector");

  await lab.click("Continue in the simulator");
  await page.locator(".assumed li").first().waitFor();
  await lab.sees("A model of etcd", ".badge");
  await page.locator(".terminal").waitFor();
  await lab.sees("leads term", ".sentence");
  assert.equal(await stored(lab), before);
  await page.goBack();
  await page.goBack();
  await lab.node("c").waitFor();
  await page.getByRole("link", { name: "Recordings" }).click();
  await lab.click("Close");
  await lab.node("c").waitFor();
  assert.equal(page.url(), address);
  assert.equal(await lab.text(), WORK);
});

it("a broken Raft's events stop at the violation, and a malformed one loses nothing", async (lab) => {
  const release = await holdRest(lab.page);
  await lab.visit();
  await drop(lab, { "test.out": read("public/recordings/lost-write.jsonl") });
  release();
  await lab.sees("test.out", ".about");
  await lab.speed("100× speed");
  await lab.click("Play");
  await lab.sees("Violation of leader-completeness", ".banner[role=alert]");
  await lab.button("Play").waitFor();
  await lab.page.locator(".node.blamed").first().waitFor();
  assert.equal(await lab.page.locator(".entry.unsynced").count(), 0);
  assert.deepEqual(await findings(lab, "a violation"), []);

  await lab.tab("Messages");
  await drop(lab, { "bad.jsonl": `ok\n${lines(leads("a", 1), { ...leads("b", HOSTILE) })}` });
  await lab.sees(/term.*bad\.jsonl, line 3.*<img src=x/s, ".intake[role=alert]");
  await lab.sees("test.out", ".about");
  await drop(lab, { [`${HOSTILE}.jsonl`]: lines(leads(HOSTILE, 1), { node: HOSTILE, event: "append", index: 1, term: 1, data: HOSTILE }) });
  await lab.sees(HOSTILE, ".about");
  await lab.seek("End");
  await lab.sees(`${HOSTILE} leads term 1`, ".sentence");
  assert.equal(await lab.page.locator("img").count(), 0);
});

it("a recording is stored only once it is kept, and until it is forgotten", async (lab) => {
  const { page } = lab;
  await lab.visit("recordings");
  const paste = (text) => {
    const event = new ClipboardEvent("paste", { clipboardData: new DataTransfer(), bubbles: true });
    event.clipboardData.setData("text/plain", text);
    document.body.dispatchEvent(event);
  };
  await page.evaluate(paste, `seed 1234\n${lines(leads("secret", 1), leads("other", 2))}`);
  await lab.sees("pasted text", ".about");
  assert.match(await lab.node("other").getAttribute("aria-label"), /term \?, Unknown/);
  assert.equal(await stored(lab), "[{},[]]");

  await page.evaluate(() => {
    const { put } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.put = () => {
      IDBObjectStore.prototype.put = put;
      throw new DOMException("", "QuotaExceededError");
    };
  });
  await lab.click("Keep");
  await lab.sees("The browser refused to store this recording of 1 kB", ".notice");
  await lab.button("Keep").evaluate((button) => [button.click(), button.click()]);
  await lab.button("Forget").waitFor();
  assert.match(await stored(lab), /format\\":1/);
  await page.reload();
  await page.locator(".kept .link").click();
  await lab.node("secret").waitFor();
  await lab.click("Forget");
  await lab.button("Keep").waitFor();
  const count = () =>
    new Promise((done) => {
      indexedDB.open("raftlab.recordings").onsuccess = ({ target }) => {
        target.result.transaction("bytes").objectStore("bytes").count().onsuccess = ({ target }) => done(target.result + localStorage.length);
      };
    });
  assert.equal(await page.evaluate(count), 0);
});

it("Cancel ends the reading, a scenario is no recording, and Diagnose plays its timeline", async (lab) => {
  const { page } = lab;
  await lab.visit();
  await drop(lab, { "mine.txt": `# Mine\n${WORK}` });
  await lab.node("c").waitFor();
  const release = await hold(page, "**/worker.js");
  await drop(lab, LOGS);
  await page.getByRole("progressbar").waitFor();
  await lab.click("Cancel");
  release();
  await lab.node("c").waitFor();
  await drop(lab, { "notes.txt": "Buy milk.\n" });
  await lab.sees("No line of it tells of a Raft member", ".intake");

  await lab.visit("diagnose");
  await drop(lab, LOGS);
  await lab.click("Timeline");
  await lab.sees(/12-25 16:44:\d\d\.\d{3}infra0 leads term/, ".history li");
  await lab.click("Play");
  await lab.sees("Logs of etcd", ".about");
});

it("an example and a folder open, and Play at the end starts again", async (lab) => {
  await lab.visit("recordings");
  await lab.click("Try etcd losing its leader");
  await lab.sees("Logs of etcd", ".about");
  await lab.seek("End");
  await lab.glimpses(/^16:44:00/, ".transport .clock", () => lab.click("Play"));
  await lab.click("Close");
  await lab.visit("recordings");
  const [chooser] = await Promise.all([lab.page.waitForEvent("filechooser"), lab.click("Choose a folder")]);
  await chooser.setFiles(join(root, "tests/report/logs/wiped-member"));
  await lab.sees("wiped-member/infra0.log", ".about");
}, { notInFirefox: "the driver cannot choose a folder" });

it("TiKV's most troubled region opens first, and any other can be chosen", async (lab) => {
  const line = (second, region, text, term) => {
    const time = new Date(Date.UTC(2025, 2, 4, 9, 0, second)).toISOString().slice(11, 23);
    const fields = `[term=${term}] [raft_id=${region + 5000}] [peer_id=${region + 5000}] [region_id=${region}]`;
    return `[2025/03/04 ${time} +00:00] [INFO] [raft.rs:1] ["became ${text} at term ${term}"] ${fields}\n`;
  };
  const calm = Array.from({ length: 1_000 }, (_, place) => line(0, place + 1, "leader", 6));
  const troubled = Array.from({ length: 9 }, (_, round) => line(10 + 15 * round, 700, "candidate", 7 + round));
  await lab.visit("recordings");
  await drop(lab, { "tikv.log": [...calm, ...troubled].join("") });
  await lab.sees("region 700", ".about");
  await lab.click("Choose a region");
  assert.match(await lab.page.locator(".parts li").first().textContent(), /^Region 700 /);
  await lab.page.getByLabel("Region ID").fill("9");
  await lab.page.getByRole("button", { name: /^Region 9 / }).click();
  await lab.sees(/region 9\b/, ".about");
});
