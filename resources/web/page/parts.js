// The small pieces that several screens share.

/** @import {Badge, Child, Collision, Problem, Row} from "./types.d.ts" */

import { h } from "./dom.js";
import { age, literal } from "./format.js";
import { live } from "./live.js";
import { shortPaths } from "./names.js";

/** @param {Badge} state */
export function badge({ text, sign, tone }) {
  return h(`span.state.${tone}`, {}, h("span.sign", { "aria-hidden": "true" }, sign), text);
}

/** @type {Badge} For an agent that has left the list. */
export const gone = { word: "gone", text: "gone", sign: "■", tone: "quiet" };

/**
 * @param {number | undefined} percent
 * @param {string} label for a screen reader
 */
export function gauge(percent, label) {
  if (percent === undefined) return undefined;
  return h(
    "span.gauge",
    { "data-high": percent >= (live.list?.high_percent ?? 100) },
    h("span.meter", { "--part": `${Math.min(percent, 100)}%`, role: "img", "aria-label": label }),
    `${Math.round(percent)}%`,
  );
}

/**
 * @param {string} heading
 * @param {Child[]} advice
 */
export function empty(heading, ...advice) {
  return h("div.empty", {}, h("h2", {}, heading), h("p", {}, advice));
}

/** @param {string} command */
export function code(command) {
  return h("code", {}, command);
}

/** @param {Problem[]} errors */
export function problems(errors) {
  const text = (/** @type {Problem} */ e) => literal([e.source, e.error].filter(Boolean).join(": "));
  return (
    errors.length > 0 &&
    h(
      "ul.problem",
      { "aria-label": "Could not be read" },
      errors.map((e) => h("li", {}, text(e))),
    )
  );
}

/** @param {Collision} collision */
export function collision({ kind, worktrees, base, files }) {
  const folders = worktrees.every((path) => path.startsWith("/")) ? shortPaths(worktrees) : worktrees;
  const places = literal(folders.join(" and ") + (base ? ` and its base ${base}` : ""));
  const names = files.slice(0, 8).map(literal).join(", ") + (files.length > 8 ? ` and ${files.length - 8} more` : "");
  /** @type {Record<string, [string, string]>} */
  const kinds = {
    conflict: ["failed", `${places} would not merge: ${names}`],
    shared: ["waiting", `several agents work in ${places}`],
    overlap: ["rest", `${places} both changed ${names}`],
  };
  const [tone, text] = kinds[kind] ?? ["rest", places];
  return h("li.collision", {}, h(`span.tag.${tone}`, {}, kind), " ", text);
}

/**
 * Text that is shown exactly as it is. It can be focused, so that the keyboard can scroll it.
 * @param {string} selector
 * @param {string} label
 * @param {Child} text
 */
export function literally(selector, label, text) {
  return h(selector, { tabindex: 0, role: "group", "aria-label": label, "data-selectable": true }, text);
}

/**
 * A row of buttons of which one is chosen.
 * @template T
 * @param {string} label
 * @param {[T, string][]} options
 * @param {T} chosen
 * @param {(value: T) => void} choose
 */
export function choice(label, options, chosen, choose) {
  return h(
    "div.choice",
    { role: "group", "aria-label": label },
    options.map(([value, text]) =>
      h("button", { type: "button", "aria-pressed": String(value === chosen), click: () => choose(value) }, text),
    ),
  );
}

/** @param {{id: string, host?: string, remote?: boolean}} agent */
export function addressOf({ id, host, remote }) {
  return remote ? `#/agent/${id}/${encodeURIComponent(host ?? "")}` : `#/agent/${id}`;
}

/**
 * A working agent's call, how long that has taken, and its command or file.
 * @param {Row} row
 */
export function doing(row) {
  return row.doing && `${row.doing} ${age(row.activity?.since)}`.trim() + (row.subject ? `: ${row.subject}` : "");
}

/** @param {string} name one of those in icons.css */
export function icon(name) {
  return h("span.icon", { "data-icon": name, "aria-hidden": "true" });
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function card(title, ...children) {
  return h("div.card", { "data-key": title }, h("h2", {}, title), children);
}

/**
 * One line that is cut in the middle where it does not fit, since names and paths differ most at their ends.
 * @param {string} text
 */
export function middle(text) {
  // The end begins at a separator where one is near, so that a screen reader reads whole words.
  const branch = text.search(/ · .{1,16}$/u); // as in "acme/app · main"
  const separator = branch >= 0 ? branch : text.search(/\/[^/]{8,24}$|[-_/. ].{8,16}$/u);
  const at = separator >= 0 ? separator : Math.max(0, text.search(/\P{M}.{0,12}$/u));
  return h("span.middle", { title: text }, h("span", {}, text.slice(0, at)), h("span", {}, text.slice(at)));
}

/** The label of the button that copied last, and how that went. */
let copied = { label: "", result: "" };

/**
 * @param {string} label
 * @param {() => string} text
 */
export function copyButton(label, text) {
  const click = async () => {
    try {
      await navigator.clipboard.writeText(text());
      copied = { label, result: "Copied" };
    } catch {
      copied = { label, result: "The browser refused to copy" };
    }
    live.redraw();
    setTimeout(() => {
      copied = { label: "", result: "" };
    }, 2000);
  };
  return h("button", { type: "button", "data-key": label, click }, copied.label === label ? copied.result : label);
}

/** Says how to turn control on. */
export function controlAdvice() {
  return h(
    "div.stack",
    { "data-key": "control" },
    h("p", {}, "To act on agents from here, add this to the config:"),
    literally("pre", "The setting", "[control]\nenabled = true"),
    h("p", {}, "Then run ", code("reconciler once"), ", and restart the agents and ", code("reconciler web"), "."),
  );
}

/**
 * Why something cannot be done. The server words it for a terminal, with commands in backquotes.
 * @param {string} text
 */
export function reason(text) {
  const pieces = text.replace(/^[a-z]/gm, (letter) => letter.toUpperCase()).split(/`([^`\n]+)`/);
  return h(
    "p.why",
    {},
    pieces.map((piece, i) => (i % 2 ? code(piece) : piece)),
  );
}
