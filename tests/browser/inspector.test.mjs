// The Inspector's forms do what they show, and show what is so at the playhead.

import assert from "node:assert/strict";
import { suite } from "./support.mjs";

const it = suite();
const LED = "raftlab 1\ncluster 5\ncampaign n1\nwait 1s\n";

async function inspecting(lab, text = LED) {
  await lab.visit();
  await lab.open(text);
  await lab.seek("End");
  await lab.tab("Inspector");
}

const field = (lab, label) => lab.page.locator(".inspector").getByLabel(label, { exact: true });

/** Waits until the field has this value. */
async function shows(lab, input, value) {
  await lab.page.waitForFunction(([element, wanted]) => element.value === wanted, [await input.elementHandle(), value]);
}

it("a joint change removes a node that was ticked before another was added", async (lab) => {
  await inspecting(lab);
  await lab.page.getByRole("group", { name: "To remove" }).getByLabel("n2").check();
  await field(lab, "From").selectOption("n3");
  await lab.click("Add learner");
  await lab.page.getByRole("group", { name: "To remove" }).getByLabel("n6").waitFor();
  await shows(lab, field(lab, "New node"), "n7");
  await field(lab, "Names to add").fill("n7");
  await lab.click("Change jointly");
  await lab.click("Hold");
  assert.equal(await lab.text(), `${LED}add n6 learner &\nchange add n7 remove n2 &\nhold from n3\n`);
});

it("names may have commas between them", async (lab) => {
  await inspecting(lab);
  await field(lab, "New node").fill("n6, n7");
  await lab.click("Add voter");
  await lab.seek("End");
  await field(lab, "Names to add").fill("n8, n9");
  await lab.click("Change jointly");
  assert.equal(await lab.text(), `${LED}add n6\nadd n7 &\nchange add n8 add n9 &\n`);
  await lab.click("Settings");
  await lab.page.getByLabel("Nodes", { exact: true }).fill("a, b, c");
  await lab.click("Start a new run");
  assert.equal(await lab.text(), "raftlab 1\ncluster a b c\n");
});

it("a double click acts once", async (lab) => {
  await inspecting(lab);
  await lab.button("Add node").dblclick();
  await lab.click("Add node");
  await lab.sees("Raft makes one at a time", ".notice");
  await lab.node("n2").click();
  await lab.button("Crash", lab.page.locator(".actions")).dblclick({ delay: 60 });
  assert.equal(await lab.text(), `${LED}add n6 &\ncrash n2\n`);
}, { notInFirefox: "the driver makes two single clicks of a double one" });

it("fields show the values at the playhead", async (lab) => {
  await inspecting(lab, `${LED}set disk-latency 50ms\nset latency 20ms\nlink n1 -> n2 latency 70ms\nwait 1s\n`);
  const atEndAndStart = async (label, values) => {
    for (const [place, key] of ["End", "Home"].entries()) {
      await lab.seek(key);
      await shows(lab, field(lab, label), values[place]);
    }
  };
  await atEndAndStart("Every disk's sync", ["50ms", "1ms"]);
  await atEndAndStart("Latency", ["20ms", "5ms..15ms"]);
  await lab.click("n1", lab.page.locator(".inspector"));
  await atEndAndStart("Disk sync", ["50ms", "1ms"]);
  await lab.click("Link to n2");
  await atEndAndStart("Latency", ["", "5ms..15ms"]);
  await field(lab, "Direction").selectOption("n1 → n2");
  await atEndAndStart("Latency", ["70ms", "5ms..15ms"]);
});

it("another run's logs start at their newest entries", async (lab) => {
  const long = `${LED}load 100/s\nwait 1s\n`;
  await inspecting(lab, long);
  await lab.page.getByLabel("Show from index").fill("5");
  await lab.open(long);
  await lab.seek("End");
  await lab.sees("=95", ".entry");
  assert.equal(await lab.page.getByLabel("Show from index").inputValue(), "");
});
