// Clicks, drags and types at random, in one view after another. Any console error fails it.
// For ten minutes of that, with a fresh seed:
//
//     MONKEY_SECONDS=600 MONKEY_SEED=$RANDOM node --test tests/browser/monkey.test.mjs

import assert from "node:assert/strict";
import { suite } from "./support.mjs";
import { entrances } from "./views.mjs";

const it = suite();
/** Moves in one view, before the next is entered. */
const STAY = { short: 4, long: 30 };
const FIRST_TRY_MS = 10_000;
const CONTROLS = "button, a[href], summary, select, textarea, input, [role=tab], [role=button], [tabindex], svg g[class]";
const KEYS = "Space ArrowLeft ArrowRight ArrowUp ArrowDown Home End PageUp PageDown Escape Enter Tab ? n p f 1 Control+z Control+Shift+z".split(" ");
const TEXTS = [
  "\ncrash @leader\n",
  "\nload 50/s\nwait 3s\n",
  "\nhold all\nwait 1s\nduplicate all\n",
  "\nadd n9 learner &\n",
  "\nset loss 200%\n",
  "etcdctl member list\n",
  "etcd --name x\n",
  "etcdmain: member 8e9e05c52164694d has already been bootstrapped\n",
  '<b>"é😀\\',
  "0",
  "7",
  "1e300",
  "20ms",
];
/** HOST stands for the name of any host. */
const COMMANDS = [
  "ssh HOST",
  "ssh HOST systemctl stop etcd",
  "exit",
  "clear",
  "sleep 30",
  "vi /etc/etcd/etcd.conf.yml",
  "systemctl restart etcd",
  "journalctl -u etcd | tail -n 40",
  "rm -r /var/lib/etcd",
  "etcdctl endpoint status --cluster -w table",
  "etcdctl member remove $(etcdctl member list | grep HOST | cut -d, -f1)",
  "etcdctl member add HOST --learner --peer-urls http://10.0.0.4:2380",
  "etcdctl snapshot save /var/backups/etcd/now.db",
  'for n in 1 2 3; do etcdctl put "<b>$n" é😀; done',
];

/** A source of whole numbers below a bound. */
function seeded(seed) {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

/** Runs in the page: one of the controls that a person could reach, scrolled into view. */
function pickControl([selector, choice]) {
  const scope = document.querySelector("dialog[open]") ?? document;
  const leaves = (element) => element.matches("a") && element.protocol !== "blob:" && element.pathname !== location.pathname;
  const usable = [...scope.querySelectorAll(selector)].filter(
    (element) => element.checkVisibility() && !element.disabled && !leaves(element) && element.type !== "file",
  );
  // Kinds are equally likely, or a long story's lines would take every click.
  const kinds = [...Map.groupBy(usable, (element) => element.parentElement).values()];
  const kind = kinds[choice % kinds.length] ?? [document.body];
  const element = kind[(choice >> 8) % kind.length];
  element.scrollIntoView({ block: "nearest" });
  // Only the part in the window counts, since Firefox's driver refuses a click outside it.
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const within = (pixels, size) => Math.max(0, Math.min(pixels, size - 1));
  const [x, y] = [within(left, innerWidth), within(top, innerHeight)];
  const [width, height] = [within(right, innerWidth) - x, within(bottom, innerHeight) - y];
  return { x, y, width, height, options: element.options?.length, isText: element.matches("textarea, input"), element };
}

/** Runs in the page: selects the text at a shell's prompt. False if a person could not type there. */
function focusPrompt() {
  const prompt = document.querySelector(".prompt textarea");
  prompt?.focus();
  prompt?.select();
  return document.activeElement === prompt;
}

function moves(lab, below) {
  const { page } = lab;
  const any = (items) => items[below(items.length)];
  const anywhere = () => [below(page.viewportSize().width), below(page.viewportSize().height)];
  const use = async () => {
    const picked = await page.evaluateHandle(pickControl, [CONTROLS, below(2 ** 30)]);
    const { x, y, width, height, options, isText } = await picked.evaluate(({ element, ...rest }) => rest);
    if (options) {
      await picked.evaluate(({ element }, index) => {
        element.selectedIndex = index;
        for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
      }, below(options));
    } else {
      await page.mouse.click(x + (width * (2 + below(6))) / 9, y + height / 2, { clickCount: below(8) ? 1 : 2 });
      if (isText) await page.keyboard.insertText(any(TEXTS));
      if (isText && below(2)) await page.keyboard.press("Enter");
    }
    await picked.dispose();
  };
  const drag = async () => {
    await page.mouse.move(...anywhere());
    await page.mouse.down();
    await page.mouse.move(...anywhere(), { steps: 3 });
    await page.mouse.up();
  };
  const wheel = () => page.mouse.move(...anywhere()).then(() => page.mouse.wheel(0, below(600) - 300));
  const command = async () => {
    if (!(await page.evaluate(focusPrompt))) return use();
    const hosts = await page.locator(".runbook tbody th, .terminal .bar option").allTextContents();
    await page.keyboard.insertText(any(COMMANDS).replace("HOST", any(hosts)));
    await page.keyboard.press("Enter");
  };
  const resize = async () => {
    // The driver cannot resize a window that fills the screen.
    await page.evaluate(() => document.fullscreenElement && document.exitFullscreen());
    await page.setViewportSize({ width: any([375, 900, 1440, 1440]), height: 900 });
  };
  const weights = [
    [45, use],
    [30, command],
    [12, () => page.keyboard.press(any(KEYS))],
    [6, drag],
    [4, wheel],
    [2, resize],
    [1, () => page.reload().then(() => lab.ready())],
  ];
  return weights.flatMap(([weight, move]) => Array(weight).fill(move));
}

/**
 * An earlier click may still lead elsewhere, as Play does once a recording has been read. Then this starts afresh.
 * @param {import("./support.mjs").Lab} lab
 * @param {() => Promise<void>} entrance
 */
async function enter(lab, entrance) {
  const { page } = lab;
  await page.evaluate(() => document.activeElement?.blur());
  // These close a dialog, a drawer and a presentation.
  for (let depth = 0; depth < 3; depth++) await page.keyboard.press("Escape");
  page.setDefaultTimeout(FIRST_TRY_MS);
  const failure = await entrance().catch((error) => error);
  page.setDefaultTimeout(undefined);
  if (!failure) return;
  assert.equal(await page.locator("dialog[open]").count(), 0, `A dialog blocks the page: ${failure}`);
  console.log(`Starting afresh from ${page.url().slice(0, 100)} after ${failure}`);
  await page.goto("about:blank");
  await entrance();
}

it(
  "a monkey causes no console error",
  async (lab) => {
    const { MONKEY_SECONDS: seconds, MONKEY_SEED: seed = 1 } = process.env;
    const below = seeded(Number(seed));
    const [choices, views] = [moves(lab, below), Object.values(entrances(lab, below))];
    const end = Date.now() + (seconds ?? 0) * 1000;
    const stay = seconds ? STAY.long : STAY.short;
    lab.page.on("dialog", (dialog) => dialog.accept());
    lab.page.on("filechooser", () => {});
    lab.page.on("popup", (popup) => popup.close());
    await lab.visit();
    let visits = 0;
    for (; visits < views.length || Date.now() < end; visits++) {
      await enter(lab, views[visits % views.length]);
      for (let made = 0; made < stay; made++) {
        await choices[below(choices.length)]();
        // A click that lands on a link to a plain file leaves the page.
        if (lab.page.url().split("#")[0] !== lab.site) await lab.visit();
      }
    }
    console.log(`${visits * stay} moves in ${visits} visits to ${views.length} views, from seed ${seed}`);
    await enter(lab, views[0]);
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);
