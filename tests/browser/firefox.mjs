// Playwright drives a stock Firefox through WebDriver BiDi, which lacks some of what the tests ask for. This fills the gaps.

import { copyFileSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync, watch } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";

/**
 * The driver saves a download, but does not report one that a script has started. This reports each file once it is whole.
 * @param {string} incoming The folder in which Firefox saves it.
 * @param {import("playwright-core").Browser} browser
 */
function reportDownloads(incoming, browser) {
  return watch(incoming, () => {
    // Firefox reserves the name with an empty file, and later moves a `.part` file there.
    const isWhole = (/** @type {string} */ name) => !name.endsWith(".part") && statSync(join(incoming, name), { throwIfNoEntry: false })?.size;
    for (const name of readdirSync(incoming).filter(isWhole)) {
      const path = join(mkdtempSync(`${incoming}-`), name);
      renameSync(join(incoming, name), path);
      const download = { suggestedFilename: () => name, path: () => path, saveAs: (/** @type {string} */ copy) => copyFileSync(path, copy) };
      for (const page of browser.contexts().flatMap((context) => context.pages())) page.emit("download", download);
    }
  }).unref();
}

/**
 * Media queries follow preferences of the whole browser, so this starts one Firefox for each set of them that is asked for.
 * @param {string} executablePath
 * @returns {Pick<import("playwright-core").Browser, "newContext" | "close">}
 */
export function firefoxAt(executablePath) {
  const { firefox } = createRequire(import.meta.url)(process.env.FIREFOX_DRIVER);
  const scratch = mkdtempSync(join(tmpdir(), "raftlab-"));
  /** @type {Map<string, Promise<import("playwright-core").Browser>>} */
  const browsers = new Map();

  /** @param {Record<string, number>} media */
  async function start(media) {
    const downloadsPath = mkdtempSync(join(scratch, "downloads-"));
    const browser = await firefox.launch({
      channel: "moz-firefox",
      executablePath,
      downloadsPath,
      env: {
        ...process.env,
        // The driver turns updates and telemetry off. Without this, Firefox would still poll for remote settings.
        MOZ_REMOTE_SETTINGS_DEVTOOLS: "1",
        // A page that fills the screen gets this size, whatever the test has set.
        MOZ_HEADLESS_WIDTH: "1920",
        MOZ_HEADLESS_HEIGHT: "1080",
      },
      firefoxUserPrefs: {
        ...media,
        "services.settings.server": "data:,#remote-settings-dummy/v1",
        // Firefox has no permission for the clipboard. It would ask at each read.
        "dom.events.testing.asyncClipboard": true,
        // It would show a saved picture in a new tab.
        "browser.download.viewableInternally.enabledTypes": "",
        "browser.download.alwaysOpenPanel": false,
      },
    });
    const watcher = reportDownloads(downloadsPath, browser);
    return browser.on("disconnected", () => watcher.close());
  }

  return {
    async newContext({ reducedMotion, colorScheme, permissions: _, ...options } = {}) {
      const media = { "ui.prefersReducedMotion": Number(reducedMotion === "reduce"), "ui.systemUsesDarkTheme": Number(colorScheme === "dark") };
      const key = JSON.stringify(media);
      if (!browsers.has(key)) browsers.set(key, start(media));
      return (await browsers.get(key)).newContext(options);
    },
    async close() {
      await Promise.all([...browsers.values()].map(async (browser) => (await browser).close()));
      rmSync(scratch, { recursive: true });
    },
  };
}
