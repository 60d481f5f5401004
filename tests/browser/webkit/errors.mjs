// WebDriver has no access to the console. So the page is served with one more script, which sends each error to the server.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../support.mjs";

/** Runs in the page, before its own scripts. */
function watch() {
  /** @param {unknown[]} parts */
  const report = (...parts) => {
    // It waits for the answer, so that no error is lost when the page is left.
    const request = new XMLHttpRequest();
    request.open("GET", `error?${encodeURIComponent(parts.join(" "))}`, false);
    request.send();
  };
  console.error = report;
  /** @param {Partial<ErrorEvent>} event */
  const onError = ({ message = "a file has failed to load" }) => {
    // A plot sets its height from its width. This only says that the new height is reported in the next frame.
    if (!message.startsWith("ResizeObserver loop")) report(message);
  };
  addEventListener("error", onError, true);
  addEventListener("unhandledrejection", (event) => report(event.reason));
  addEventListener("securitypolicyviolation", (event) => report(event.violatedDirective, "has blocked", event.blockedURI));
}

/**
 * @param {{ intercept?: (request: import("node:http").IncomingMessage, response: import("node:http").ServerResponse) => boolean }} server
 * @returns {string[]} A list that grows with each error.
 */
export function collectErrors(server) {
  /** @type {string[]} */
  const errors = [];
  const page = readFileSync(join(root, "dist/index.html"), "utf8").replace("<script", '<script src="watch.js"></script><script');
  server.intercept = ({ url = "" }, response) => {
    /** @type {(type: string, body: string) => boolean} */
    const answer = (type, body) => Boolean(response.writeHead(200, { "content-type": type, "cache-control": "no-store" }).end(body));
    const [path, query] = url.split("?");
    if (path.endsWith("/")) return answer("text/html", page);
    if (path.endsWith("/watch.js")) return answer("text/javascript", `(${watch})()`);
    if (!path.endsWith("/error")) return false;
    errors.push(decodeURIComponent(query));
    return answer("text/plain", "");
  };
  return errors;
}
