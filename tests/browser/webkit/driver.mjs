// WebKitGTK's MiniBrowser, driven by plain WebDriver. Playwright drives only its own build of WebKit.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);
/** WebDriver's codes for the keys that have no character. */
export const KEYS = { Enter: "\uE007", End: "\uE010", PageDown: "\uE00F" };

/**
 * Resolves to the first truthy result of `look`. A failure counts as "not yet", and the last one is reported.
 * @template T
 * @param {string} what
 * @param {() => T | Promise<T>} look
 * @returns {Promise<NonNullable<T>>}
 */
async function until(what, look) {
  let cause;
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(100)) {
    try {
      const result = await look();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
  }
  throw new Error(`Timed out waiting for ${what}`, { cause });
}

/** @returns {Promise<number>} */
async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/** One window, in a profile that is thrown away with it. */
export class WebKit {
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #driver;
  #address = "";

  /** @returns {Promise<string>} The browser's name and version. */
  async start() {
    const port = await freePort();
    // Drawing on the processor is quicker than a simulated graphics card.
    const env = { ...process.env, WEBKIT_DISABLE_COMPOSITING_MODE: "1", NO_AT_BRIDGE: "1" };
    this.#driver = spawn("WebKitWebDriver", [`--port=${port}`, "--host=127.0.0.1"], { env, stdio: "ignore" });
    this.#address = `http://127.0.0.1:${port}`;
    await until("the driver", () => this.#send("GET", "/status"));
    const { sessionId, capabilities } = await this.#send("POST", "/session", { capabilities: {} });
    this.#address += `/session/${sessionId}`;
    await this.#send("POST", "/window/rect", { width: 1440, height: 940 });
    return `${capabilities.browserName} ${capabilities.browserVersion}`;
  }

  async stop() {
    await this.#send("DELETE", "").finally(() => this.#driver?.kill());
  }

  /**
   * @param {"GET" | "POST" | "DELETE"} method
   * @param {string} path
   * @param {object} [body]
   * @returns {Promise<any>}
   */
  async #send(method, path, body) {
    const response = await fetch(this.#address + path, { method, body: body && JSON.stringify(body), signal: AbortSignal.timeout(PATIENCE_MS) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.error}: ${value.message}`);
    return value;
  }

  /**
   * Loads the address as a new page, even if only its fragment is new.
   * @param {string} address
   */
  async load(address) {
    for (const url of ["about:blank", address]) await this.#send("POST", "/url", { url });
  }

  /**
   * Runs a function in the page.
   * @param {(...args: any[]) => unknown} script
   * @param {unknown[]} args
   * @returns {Promise<any>}
   */
  run(script, ...args) {
    return this.#send("POST", "/execute/sync", { script: `return (${script})(...arguments)`, args });
  }

  /**
   * Waits until an element is drawn whose text matches, and resolves to its path in the driver.
   * @param {string} selector
   * @param {RegExp} [text]
   * @returns {Promise<string>}
   */
  async find(selector, text = /^/) {
    /** @type {(selector: string, source: string) => Element | undefined} */
    const match = (selector, source) =>
      [...document.querySelectorAll(selector)].find((it) => it.getClientRects().length > 0 && new RegExp(source).test(it.textContent.trim()));
    const element = await until(`${text} in ${selector}`, () => this.run(match, selector, text.source));
    return `/element/${Object.values(element)[0]}`;
  }

  /**
   * @param {string} selector
   * @param {string} property
   * @returns {Promise<any>}
   */
  async read(selector, property = "textContent") {
    return this.#send("GET", `${await this.find(selector)}/property/${property}`);
  }

  /**
   * @param {string} selector
   * @param {RegExp} [text]
   */
  async click(selector, text) {
    await this.#send("POST", `${await this.find(selector, text)}/click`, {});
  }

  /**
   * Gives the element the focus, and presses a key for each character.
   * @param {string} selector
   * @param {string} text
   */
  async type(selector, text) {
    await this.#send("POST", `${await this.find(selector)}/value`, { text });
  }
}
