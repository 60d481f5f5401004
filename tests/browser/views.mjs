// A way into each view of the page, from whatever state the monkey has left it in.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { packed, root } from "./support.mjs";

const FAILOVER = "cluster 3\nwait until settled\ncrash @leader\nmeasure failover wait until leader\n";

/** @type {(folder: string, ending: string) => string[]} */
const filesIn = (folder, ending) => readdirSync(join(root, folder)).filter((name) => name.endsWith(ending));

/**
 * Each function fails unless its view is drawn.
 * @param {import("./support.mjs").Lab} lab
 * @param {(bound: number) => number} below A source of random numbers.
 * @returns {Record<string, () => Promise<void>>}
 */
export function entrances(lab, below) {
  const { page } = lab;
  /** @type {<T>(items: T[]) => T} */
  const any = (items) => items[below(items.length)];
  /** @type {(folder: string) => string} */
  const scenarioIn = (folder) => `open=${folder}/${any(filesIn(`public/scenarios/${folder}`, ".raft")).replace(".raft", "")}`;
  const anyDrill = () => `drills/${1 + below(filesIn("public/scenarios/drills", ".raft").length)}/${below(1e6)}`;
  /** @type {(selector: string) => Promise<void>} */
  const shows = (selector) => page.locator(selector).first().waitFor();
  /** @type {(fragment: string, selector: string) => Promise<void>} */
  const enter = (fragment, selector) => lab.visit(fragment).then(() => shows(selector));
  /** @type {(button: string) => Promise<void>} By keyboard, since a notice may cover it. */
  const press = (button) => lab.button(button).first().press("Enter");
  /** @type {(folder: string, names: string[]) => Promise<void>} */
  const diagnose = async (folder, names) => {
    await enter("diagnose", ".report");
    if (await lab.button("New report").count()) await press("New report");
    const picker = page.locator(".report input[type=file]");
    // After a click on "Add a folder" it takes only a folder.
    await picker.evaluate((input) => input.removeAttribute("webkitdirectory"));
    await picker.setInputFiles(names.map((name) => join(root, folder, name)));
    await shows(".report .listing");
  };

  return {
    playground: () => enter(scenarioIn(any(["examples", "library"])), ".playground"),
    course: () => enter("lessons", ".chapter"),
    lesson: () => enter(scenarioIn("lessons"), ".guide"),
    present: async () => {
      await enter(scenarioIn("lessons"), ".guide");
      await press("Present");
      await shows(".presenting");
    },
    incident: () => enter(scenarioIn("incidents"), ".acts"),
    drill: () => enter(anyDrill(), ".drill .prompt"),
    debrief: async () => {
      await enter(anyDrill(), ".drill .prompt");
      await press("Give up");
      await press("Show the debrief");
      await shows(".debrief");
    },
    measure: () => enter(packed(`raftlab 1\nseeds ${2 + below(20)}\nvary cluster 3 5\n${FAILOVER}`, "measure"), ".plot"),
    recording: () => enter("recordings/five-members-split", ".recording .node"),
    timeline: async () => {
      const folder = `tests/report/logs/${any(readdirSync(join(root, "tests/report/logs")))}`;
      await diagnose(folder, filesIn(folder, ".log"));
      await press("Timeline");
      await shows(".member-lanes");
    },
    diagnosis: () => diagnose("tests/report/pastes", [any(filesIn("tests/report/pastes", ".txt"))]),
    search: () => enter("find-bugs", "[type=submit]"),
  };
}
