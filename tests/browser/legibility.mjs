// What a reader could not make out. The functions here run in the page, so each stands alone.

/**
 * One line for each fault of the picture as it is now.
 * @param {{ marks?: { nodes?: boolean, messages?: boolean, indexes?: number[] }, needed?: string, floor?: number }} expected
 *   What a caption marks, a selector of whatever else must be in view, and the smallest text of a presentation in pixels.
 * @returns {string[]}
 */
export function faultsOnScreen({ marks = {}, needed, floor = 0 }) {
  const faults = [];
  const box = (element) => element.getBoundingClientRect();
  const isDrawn = (element) => box(element).width > 0 && getComputedStyle(element).visibility === "visible";
  const all = (selector, within = document) => [...within.querySelectorAll(selector)].filter(isDrawn);
  const called = (element) => `“${(element.title || element.textContent.trim() || element.getAttribute("class")).slice(0, 40)}”`;
  const holds = (outer, inner) =>
    inner.left >= outer.left - 1 && inner.right <= outer.right + 1 && inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1;
  // In a drawing, Firefox adds a wide margin for the stroke to an element's box, and Chromium does not.
  const outline = (element) => {
    if (!element.ownerSVGElement) return box(element);
    const { p1, p2, p3, p4 } = DOMQuad.fromRect(element.getBBox());
    return new DOMQuad(...[p1, p2, p3, p4].map((corner) => corner.matrixTransform(element.getScreenCTM()))).getBounds();
  };
  // A line of text is taller than its letters.
  const ink = (element) => {
    const { left, right, top, bottom, height } = outline(element);
    const spare = element.matches("text") ? height * 0.2 : 0;
    return { left, right, top: top + spare, bottom: bottom - spare };
  };
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;

  function isClipped(element) {
    for (let outer = element.parentElement; outer !== document.body; outer = outer.parentElement) {
      const { overflowX, overflowY, display } = getComputedStyle(outer);
      const clips = display !== "contents" && (overflowX !== "visible" || overflowY !== "visible");
      if (clips && !holds(box(outer), ink(element))) return true;
    }
    return false;
  }

  /** `whole` is the thing that `element` is a part of. */
  function mustBeInView(element, whole = element) {
    const { left, top, width, height } = outline(element);
    const points = [[0.5, 0.5], [0.2, 0.5], [0.8, 0.5], [0.5, 0.2], [0.5, 0.8]];
    const isCovered = ([x, y]) => !whole.contains(document.elementFromPoint(left + x * width, top + y * height));
    if (!holds(new DOMRect(0, 0, innerWidth, innerHeight), ink(element))) faults.push(`${called(whole)} is off screen`);
    else if (isClipped(element)) faults.push(`${called(whole)} is clipped`);
    else if (!element.closest("[inert]") && points.some(isCovered)) faults.push(`${called(whole)} is covered`);
  }

  /** The characters that are not cut off. */
  function reading(element) {
    const text = element.textContent;
    if (element.scrollWidth <= element.clientWidth) return text;
    const range = document.createRange();
    const isShown = (_, place) => {
      range.setStart(element.firstChild, place);
      range.setEnd(element.firstChild, place + 1);
      return box(range).right <= box(element).right;
    };
    return text.split("").filter(isShown).join("");
  }

  function mustDiffer(pairs) {
    const meanings = new Map();
    for (const [reads, means] of pairs) {
      if ((meanings.get(reads) ?? means) !== means) faults.push(`“${meanings.get(reads)}” and “${means}” both read “${reads}”`);
      meanings.set(reads, means);
    }
  }

  const [nodes, messages, entries] = [".node.marked", ".message.marked", ".logs .marked"].map((selector) => all(selector));
  if (marks.nodes && nodes.length === 0) faults.push("no node is marked");
  if (marks.messages && messages.length === 0) faults.push("no message is marked");
  const indexOf = (entry) => Number(entry.title.match(/ #(\d+):/)?.[1]);
  const snapshotEnd = Math.max(0, ...entries.filter((it) => it.matches(".snapshot")).map((it) => Number(it.textContent.match(/\d+/))));
  for (const index of marks.indexes ?? []) {
    if (index > snapshotEnd && !entries.some((entry) => indexOf(entry) === index)) faults.push(`index ${index} is not shown`);
  }
  for (const mark of [...nodes, ...messages]) for (const part of all(".body, .pill, text", mark)) mustBeInView(part, mark);
  for (const message of messages) if (!message.querySelector("text")) faults.push("a marked message has no label");
  for (const element of [...entries, ...(needed ? all(needed) : [])]) mustBeInView(element);

  const labels = all(".cluster :is(.node text, .island text, .link-label)");
  const shapes = all(".cluster :is(.node .body, .node .crown, .message:is(.held, .marked) .pill, .link .barrier)");
  for (const label of labels) {
    const owner = label.closest(".node, .island, .link-label");
    const other = [...labels, ...shapes].find((it) => !owner.contains(it) && meet(ink(it), ink(label)));
    if (other) faults.push(`${called(label)} touches ${called(other.closest(".node, .island, .message, .link, .link-label"))}`);
    if (!holds(box(label.ownerSVGElement), ink(label))) faults.push(`${called(label)} is clipped`);
  }

  mustDiffer(all(".cluster .node").map((node) => [node.querySelector(".name").textContent, node.dataset.node]));
  mustDiffer(all(".logs tbody th").map((name) => [reading(name), name.title]));
  mustDiffer(all(".logs .entry.snapshot").map((block) => [reading(block), block.textContent.match(/\d+/)[0]]));
  const cells = all(".logs button.entry span").filter((label) => label.textContent);
  mustDiffer(cells.map((label) => [reading(label), label.parentElement.title.match(/#\d+: (.*), term \d+,/)[1]]));
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is wider than the window");

  const presentation = document.querySelector(".presenting");
  if (presentation) {
    if (presentation.scrollHeight > presentation.clientHeight + 1) faults.push("the presentation is taller than the window");
    const texts = document.createTreeWalker(presentation, NodeFilter.SHOW_TEXT);
    const holders = new Set(all("input:not([type=range]), select", presentation));
    while (texts.nextNode()) if (texts.currentNode.data.trim()) holders.add(texts.currentNode.parentElement);
    for (const holder of [...holders].filter(isDrawn)) {
      const scale = holder.getScreenCTM?.().d ?? holder.currentCSSZoom ?? 1;
      const pixels = Number.parseFloat(getComputedStyle(holder).fontSize) * scale;
      if (pixels < floor) faults.push(`${called(holder)} is ${pixels.toFixed(1)} px high`);
    }
  }
  return [...new Set(faults)];
}

/**
 * Steps from the first caption to the last, and resolves to the faults at each. The page must have `faultsOnScreen`.
 * @param {{ captions: object[], floor: number }} walk Each caption's marks, and the smallest text of a presentation.
 * @returns {Promise<string[]>}
 */
export async function faultsAtCaptions({ captions, floor }) {
  const frame = () => new Promise(requestAnimationFrame);
  const step = () => Number.parseInt(document.querySelector(".guide .step")?.textContent, 10);
  const faults = [];
  for (const [place, marks] of captions.entries()) {
    const next = () => document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "n", bubbles: true }));
    if (step() === place) next();
    for (const deadline = performance.now() + 30_000; step() !== place + 1 || document.querySelector(".guide.past"); await frame()) {
      if (document.querySelector(".guide .spoiler")) next();
      if (performance.now() > deadline) return [...faults, `caption ${place + 1}: not reached`];
    }
    // The panels are drawn to their new sizes in the next frame, and scrolled to in a later one.
    await frame();
    const look = () => window.faultsOnScreen({ marks, floor, needed: ".guide:not([hidden]) :is(.said, .option)" });
    let found = look();
    for (let tries = 0; tries < 4 && found.length > 0; tries++) found = await frame().then(look);
    faults.push(...found.map((fault) => `caption ${place + 1}: ${fault}`));
  }
  return faults;
}
