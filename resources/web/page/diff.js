// One file's diff. Its lines are drawn in blocks, and a block that is out of sight is an empty box of its height.

/** @import {ChangedFile, Child, DiffLine, FileDiff, LineComment} from "./types.d.ts" */
/** @import {Comments} from "./comments.js" */

import { explain, request } from "./api.js";
import { commentCard } from "./comments-view.js";
import { h } from "./dom.js";
import { live } from "./live.js";

const blockLines = 40;
/** Blocks within this many pixels of the screen are drawn. */
const margin = 400;
/** The height of a line in changes.css. */
const lineHeight = 20;
const retryAfter = 5000;

/** @type {Record<string, string>} */
const signs = { added: "+", removed: "−" };
let views = 0;

/** @param {{line: number, removed?: boolean}} place */
function placeKey({ line, removed }) {
  return removed ? -line : line;
}

/** @param {DiffLine} line */
function placeOf(line) {
  return { line: line.new ?? line.old ?? 0, removed: line.kind === "removed" };
}

/** @param {Element} element */
function scrollerOf(element) {
  let parent = element.parentElement;
  while (parent && !/auto|scroll/.test(getComputedStyle(parent).overflowY)) parent = parent.parentElement;
  return parent ?? document.documentElement;
}

export class DiffView {
  #id = `diff-${views++}`;
  /** @type {FileDiff | undefined} */
  #diff;
  /** @type {FileDiff | undefined} A newer one, which waits while a comment is being written. */
  #next;
  #error = "";
  /** The version that was last asked for. */
  #asked = "";
  #loading = new AbortController();
  /** The blocks from #first to before #end are drawn. */
  #first = 0;
  #end = 2;
  /** @type {number[]} The height of each block that has been drawn or estimated. */
  #heights = [];
  /** How many characters fit on a line. */
  #columns = 80;
  #frame = 0;
  /** @type {LineComment | undefined} The comment to scroll to, once the diff is there. */
  #sought;

  /**
   * @param {string} agent
   * @param {string} path
   * @param {Comments} comments
   */
  constructor(agent, path, comments) {
    this.address = `agents/${agent}/diff?path=${encodeURIComponent(path)}`;
    this.path = path;
    this.comments = comments;
    addEventListener("scroll", this.#lookSoon, { capture: true, passive: true });
    addEventListener("resize", this.#lookSoon);
  }

  close() {
    removeEventListener("scroll", this.#lookSoon, { capture: true });
    removeEventListener("resize", this.#lookSoon);
    cancelAnimationFrame(this.#frame);
    this.#loading.abort();
  }

  /** @param {string} version */
  async #load(version) {
    this.#asked = version;
    this.#loading.abort();
    this.#loading = new AbortController();
    const signal = this.#loading.signal;
    try {
      const response = await request(this.address, { signal: AbortSignal.any([signal, AbortSignal.timeout(60_000)]) });
      this.#next = await response.json();
      this.#error = "";
    } catch (error) {
      if (signal.aborted) return;
      this.#error = explain(error);
      setTimeout(() => signal.aborted || this.#load(version), retryAfter);
    }
    live.redraw();
  }

  /**
   * Scrolls to a comment.
   * @param {LineComment} comment
   */
  reveal(comment) {
    this.#sought = comment;
    this.#lookSoon();
  }

  #lookSoon = () => {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#look();
    });
  };

  /** Measures what is drawn, and draws other blocks if others are in sight. */
  #look() {
    const root = document.getElementById(this.#id);
    if (!root) return;
    this.#measure(root);
    const lines = this.#diff?.lines ?? [];
    if (this.#sought) {
      const key = placeKey(this.#sought);
      const index = lines.findIndex((line) => placeKey(placeOf(line)) === key);
      this.#sought = undefined;
      this.#first = Math.floor(Math.max(index, 0) / blockLines);
      this.#end = this.#first + 1;
      live.redraw();
      root.querySelector(`[data-key="${index}"]`)?.scrollIntoView({ block: "center" });
      return;
    }
    let top = root.getBoundingClientRect().top;
    let [first, end] = [0, 0];
    for (; end * blockLines < lines.length && top < innerHeight + margin; end++) {
      top += this.#heightOf(end);
      if (top < -margin) first = end + 1;
    }
    if (first === this.#first && end === this.#end) return;
    // A block can be taller than its estimate, and not every browser then keeps the lines in sight still.
    const anchor = [...root.querySelectorAll(".diff-block")].find((block) => block.getBoundingClientRect().bottom > 0);
    const before = anchor?.getBoundingClientRect().top ?? 0;
    [this.#first, this.#end] = [first, end];
    live.redraw();
    const moved = anchor?.isConnected ? anchor.getBoundingClientRect().top - before : 0;
    if (Math.abs(moved) >= 1) scrollerOf(root).scrollBy(0, moved);
  }

  /** @param {HTMLElement} root */
  #measure(root) {
    const text = root.querySelector(".diff-text")?.getBoundingClientRect().width;
    const digit = root.querySelector(".diff-sign")?.getBoundingClientRect().width;
    const columns = text && digit ? Math.max(Math.floor(text / (digit / 2)), 1) : this.#columns; // a sign is 2ch wide
    if (columns !== this.#columns) {
      this.#columns = columns;
      this.#heights = [];
      this.#first = -1; // so that the gaps are drawn again
    }
    for (const block of root.querySelectorAll(".diff-block")) {
      this.#heights[Number(block.getAttribute("data-block"))] = block.getBoundingClientRect().height;
    }
  }

  /** @param {number} block */
  #heightOf(block) {
    this.#heights[block] ??= (this.#diff?.lines ?? [])
      .slice(block * blockLines, (block + 1) * blockLines)
      .reduce((sum, { text }) => sum + lineHeight * Math.ceil((text.length || 1) / this.#columns), 0);
    return this.#heights[block];
  }

  /**
   * @param {DiffLine[]} lines
   * @param {number} index
   * @param {Map<number, LineComment[]>} placed
   * @returns {Child}
   */
  #line(lines, index, placed) {
    const line = /** @type {DiffLine} */ (lines[index]);
    if (line.kind === "hunk") return h("div.diff-hunk", { "data-key": index }, `⋯ ${line.text}`);
    const place = placeOf(line);
    const here = placed.get(placeKey(place))?.filter((comment) => comment.quote === line.text) ?? [];
    const click = () => {
      if (getSelection()?.isCollapsed === false) return; // Text was selected, to be copied.
      const [above, below] = [lines[index - 1]?.text ?? "", lines[index + 1]?.text ?? ""];
      this.comments.edit(
        here[0] ?? { ...place, id: "", path: this.path, quote: line.text, above, below, text: "" },
        "diff",
      );
    };
    const label = `Comment on ${place.removed ? "removed " : ""}line ${place.line}`;
    return [
      h(
        "div.diff-line",
        { "data-key": index, "data-kind": line.kind, click },
        h("span.diff-old", {}, place.removed ? "" : String(line.old ?? "")),
        h("button.diff-number", { type: "button", "aria-label": label }, String(place.line)),
        h("span.diff-sign", {}, signs[line.kind]),
        h("span.diff-text", {}, line.text, line.mark && h("span.diff-mark", {}, line.mark)),
      ),
      here.map((comment) => commentCard(this.comments, comment, "diff")),
    ];
  }

  /** @param {DiffLine[]} lines */
  #blocks(lines) {
    const own = this.comments.all.filter((comment) => comment.path === this.path && !comment.outdated);
    const placed = Map.groupBy(own, placeKey);
    // The block with the text box stays, or scrolling away would take the keyboard's focus.
    const edited = own.find((comment) => comment.id === this.comments.editing?.id);
    const kept = edited ? lines.findIndex((line) => placeKey(placeOf(line)) === placeKey(edited)) : -1;
    const drawn = [];
    let gap = 0;
    for (let block = 0; block * blockLines < lines.length; block++) {
      if ((block < this.#first || block >= this.#end) && block !== Math.floor(kept / blockLines)) {
        gap += this.#heightOf(block);
        continue;
      }
      const start = block * blockLines;
      const rows = lines.slice(start, start + blockLines).map((_, i) => this.#line(lines, start + i, placed));
      if (gap > 0) drawn.push(h("div.diff-gap", { "--height": `${gap}px` }));
      drawn.push(h("div.diff-block", { "data-key": `block ${block}`, "data-block": block }, rows));
      gap = 0;
    }
    return [drawn, gap > 0 && h("div.diff-gap", { "data-key": "end", "--height": `${gap}px` })];
  }

  /** @param {ChangedFile} file */
  render(file) {
    if (file.version !== this.#asked) this.#load(file.version);
    if (this.#next && !(this.#diff && this.comments.editing)) {
      [this.#diff, this.#next] = [this.#next, undefined];
      this.#heights = [];
    }
    this.#lookSoon();
    const lines = this.#diff?.lines ?? [];
    const last = lines.at(-1);
    const digits = String(Math.max(last?.old ?? 0, last?.new ?? 0, 100)).length;
    const old = this.#diff ? " What is shown is from before." : "";
    return [
      file.short !== file.path && h("p.diff-path", {}, h("bdi", { dir: "ltr" }, file.path)),
      this.#error && h("p.problem", { role: "alert" }, `Could not load the diff: ${this.#error}${old}`),
      !this.#diff && !this.#error && h("p.diff-note", {}, "Loading the diff…"),
      this.#diff?.notes?.map((note) => h("p.diff-note", {}, note)),
      lines.length > 0 && h("div.diff-lines", { id: this.#id, "--digits": digits }, this.#blocks(lines)),
    ];
  }
}
