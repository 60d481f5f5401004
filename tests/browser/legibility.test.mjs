// Whatever a caption speaks of can be read: on a projector, on a small laptop and on a phone.
// To walk only the scenarios whose paths match a pattern:
//
//     SCENARIOS='lessons/08|incidents/02' node --test tests/browser/legibility.test.mjs

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { faultsAtCaptions, faultsOnScreen } from "./legibility.mjs";
import { root, suite } from "./support.mjs";

const it = suite();
const FOLDER = join(root, "public/scenarios");
/** `floor` is the smallest text of a presentation, in pixels. */
const SCREENS = [
  { width: 1280, height: 720, floor: 20 },
  { width: 1366, height: 680, floor: 20 },
  { width: 390, height: 844, floor: 14 },
];
const PROJECTOR = { viewport: { width: 1280, height: 720 }, reducedMotion: "reduce" };
// Full screen would change the window's size. A transparent page is laid out as usual, but costs no painting.
const PREPARATION = `
  window.faultsOnScreen = ${faultsOnScreen};
  Object.defineProperty(document, "fullscreenEnabled", {});
  document.adoptedStyleSheets = [new CSSStyleSheet()];
  document.adoptedStyleSheets[0].replaceSync("html { opacity: 0; }");`;

/** Such as `lessons/01-electing-a-leader`. */
function pathsIn(folder) {
  const files = existsSync(join(FOLDER, folder)) ? readdirSync(join(FOLDER, folder)).filter((file) => file.endsWith(".raft")) : [];
  return files.map((file) => `${folder}/${file.replace(".raft", "")}`).filter((path) => path.match(process.env.SCENARIOS ?? ""));
}

/** What the `show` lines under each caption mark. */
function marksOf(text) {
  return text.split(/^(?:say|ask|reveal|challenge) /m).slice(1).map((block) => {
    const ranges = [...block.matchAll(/^show entry (\d+)(?:\.\.(\d+))?/gm)];
    const indexes = ranges.flatMap(([, low, high = low]) => Array.from({ length: high - low + 1 }, (_, step) => Number(low) + step));
    return { nodes: /^show (?!entry|messages)/m.test(block), messages: /^show messages/m.test(block), indexes };
  });
}

/** Resolves to the faults that `look(lab, floor)` finds, on all the screens at once. */
async function onEveryScreen(newLab, look) {
  const onOne = async ({ width, height, floor }) => {
    const lab = await newLab({ viewport: { width, height }, reducedMotion: "reduce" });
    await lab.page.addInitScript(PREPARATION);
    return (await look(lab, floor)).map((fault) => `${width}x${height}, ${fault}`);
  };
  return (await Promise.all(SCREENS.map(onOne))).flat();
}

/** Walks the open scenario twice: in the playground, and in Present. */
async function walk(lab, text, floor) {
  const captions = marksOf(text);
  await lab.digest();
  const inPlayground = await lab.page.evaluate(faultsAtCaptions, { captions, floor });
  await lab.page.keyboard.press("f");
  await lab.page.locator(".presenting").waitFor();
  const inPresent = await lab.page.evaluate(faultsAtCaptions, { captions, floor });
  await lab.page.keyboard.press("Escape");
  return [...inPlayground, ...inPresent.map((fault) => `Present, ${fault}`)];
}

for (const folder of ["lessons", "incidents"]) {
  it(`shows what each caption marks, in all the ${folder}`, async (_, newLab) => {
    const faults = await onEveryScreen(newLab, async (lab, floor) => {
      const found = [];
      for (const path of pathsIn(folder)) {
        await lab.visit(`open=${path}`);
        const text = readFileSync(join(FOLDER, `${path}.raft`), "utf8");
        found.push(...(await walk(lab, text, floor)).map((fault) => `${path}, ${fault}`));
      }
      return found;
    });
    assert.equal(faults.join("\n"), "");
  });
}

it("shows each drill's alert and prompt, and the picture of its debrief", async (_, newLab) => {
  const faults = await onEveryScreen(newLab, async (lab) => {
    const found = [];
    const look = async (path, needed) => {
      await lab.page.locator(needed).first().scrollIntoViewIfNeeded();
      found.push(...(await lab.page.evaluate(faultsOnScreen, { needed })).map((fault) => `${path}: ${fault}`));
    };
    for (const path of pathsIn("drills")) {
      await lab.visit(`drills/${Number(path.match(/\d+/))}/1`);
      await look(path, ".drill .alert");
      await look(path, ".drill .prompt textarea");
      await lab.click("Give up");
      await lab.click("Show the debrief");
      await lab.page.locator(".debrief .node").first().waitFor();
      await look(path, ".debrief .cluster");
    }
    return found;
  });
  assert.equal(faults.join("\n"), "");
});

it("fits a teacher's own lesson, with nine long names, a long log and a long caption", async (_, newLab) => {
  const names = ["a", "b", "c"].flatMap((zone) => [1, 2, 3].map((number) => `${zone}-frankfurt-etcd-${number}`));
  const text = `raftlab 1
cluster ${names.join(" ")}
campaign ${names[0]}
wait until settled
load 100/s
wait 2s
load off
change add ${names[7]} learner remove ${names[8]}
wait until settled
promote ${names[7]}
put a-long-key-1 same
put a-long-key-2 same
wait until settled
say "${"A teacher may have a lot to say about these nodes. ".repeat(7)}"
show ${names[0]} ${names[4]}
say "Far back."
show entry 100..105
hold type MsgAppend
put x 1 &
wait 5ms
put x 2 &
wait 5ms
put x 3 &
wait 5ms
put x 4 &
wait 20ms
ask "Does the first held entry commit?"
show messages to ${names[3]} type MsgAppend nth 1
option "Not yet" if leader
wait 1ms
reveal "Its messages are held."
`;
  const faults = await onEveryScreen(newLab, async (lab, floor) => {
    await lab.visit();
    await lab.open(text);
    await lab.page.evaluate(() => scrollTo(0, 0));
    assert.equal(await lab.page.locator(".banner.warn, .banner.bad").count(), 0);
    return walk(lab, text, floor);
  });
  assert.equal(faults.join("\n"), "");
});

it(
  "notices each kind of fault in a picture that is spoilt on purpose",
  async (lab) => {
    await lab.page.addInitScript(PREPARATION);
    await lab.visit("open=lessons/08-figure-8-overwritten");
    await lab.click("Present");
    await lab.page.locator(".presenting").waitFor();
    const captions = marksOf(readFileSync(join(FOLDER, "lessons/08-figure-8-overwritten.raft"), "utf8")).slice(0, 4);
    assert.deepEqual(await lab.page.evaluate(faultsAtCaptions, { captions, floor: 20 }), []);
    const faultsWith = ([rules, expected]) => {
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(rules.replaceAll(";", " !important;"));
      document.adoptedStyleSheets = [document.adoptedStyleSheets[0], sheet];
      return window.faultsOnScreen(expected).join("\n");
    };
    for (const [rules, fault] of [
      [".logs { translate: 50vw; }", /s1 #3.* is off screen/],
      [".logs .grid { flex: 0 0 3rem; }", /s2 #3.* is clipped/],
      ['.scene::after { content: ""; position: fixed; inset: 0; }', /append #2” is covered/],
      [".logs .marked { display: none; }", /index 3 is not shown/],
      [".message.marked { display: none; }", /no message is marked/],
      [".message.marked .pill { scale: 4; }", /“Leader” touches/],
      [".logs tbody th { text-indent: calc(var(--names) - 0.45rem - 1.5ch); }", /“s1” and “s2” both read “s”/],
      [".said { font-size: 19px; }", /is 19.0 px high/],
    ]) {
      assert.match(await lab.page.evaluate(faultsWith, [rules, { marks: captions[3], floor: 20 }]), fault);
    }
  },
  PROJECTOR,
);

it(
  "presents each caption of an incident beside its own commands",
  async (lab) => {
    await lab.page.addInitScript(PREPARATION);
    await lab.visit("open=incidents/02-three-to-five");
    await lab.digest();
    await lab.click("Present");
    const shows = async (caption, output) => {
      await lab.sees(caption, ".said");
      await lab.sees(output, ".exchange");
      await lab.button("Play").waitFor();
    };
    await shows("What happened", /Added member named d.*member count is unequal/);
    await lab.page.keyboard.press("PageDown");
    await shows("seems to have no leader", /has no leader.*cluster is healthy/);
    await lab.page.emulateMedia({ reducedMotion: "no-preference" });
    await lab.page.keyboard.press("PageDown");
    await lab.sees("put colour tealOK", ".exchange");
    await lab.button("Play").waitFor();
    await shows("as this write shows", "put colour tealOK");
    await lab.page.keyboard.press("PageUp");
    await shows("seems to have no leader", "cluster is healthy");
  },
  { ...PROJECTOR, notInFirefox: "the driver cannot turn motion on in an open page" },
);

it(
  "gives Figure 8's five logs the stage, with terms for the back row",
  async (lab) => {
    await lab.page.addInitScript(PREPARATION);
    await lab.visit("open=lessons/08-figure-8-overwritten");
    await lab.sees(/^1 of/, ".step");
    await lab.click("Present");
    for (let number = 2; number <= 8; number++) {
      await lab.page.locator(".presenting .moves .primary").click();
      await lab.sees(new RegExp(`^${number} of`), ".guide:not(.past) .step");
    }
    const { width, height } = await lab.page.locator(".logs").boundingBox();
    assert.ok(width * height > (1280 * 720) / 3, `${width} by ${height}`);
    const rows = (await lab.page.locator(".logs tbody tr").allInnerTexts()).map((row) => row.trim().split(/\s+/).join(" "));
    assert.deepEqual(rows, ["s1 1 2 4", "s2 1 2 4", "s3 1 2", "s4 1", "s5 1 3 5"]);
    const sizes = await lab.page.locator(".entry b").evaluateAll((all) => all.map((term) => Number.parseFloat(getComputedStyle(term).fontSize)));
    assert.ok(Math.min(...sizes) >= 44, String(sizes));
  },
  PROJECTOR,
);
