// The list of agents, in the order of the queue.

/** @import {Child, List, Row} from "./types.d.ts" */

import { Actions } from "./actions.js";
import { h } from "./dom.js";
import { age, count, literal } from "./format.js";
import { isLive, live } from "./live.js";
import { newAgentButton, newAgentDialog } from "./new.js";
import { addressOf, badge, code, doing, empty, gauge, gone, icon, middle, problems } from "./parts.js";

/** Rows keep their places for this long after the pointer was last on the list. */
const holdFor = 1500;

const actions = new Actions("agents");
let query = "";
let touchedAt = 0;
/** @type {{list: List, groups: Map<string, Row[]>} | undefined} What was last laid out. */
let layout;

/**
 * Every word that a row or its group shows matches, and so do its id and its state's name in commands.
 * @param {Row} row
 */
function matches(row) {
  if (!query.trim()) return true;
  const state = row.state === "needs_input" ? "needs input waiting" : "";
  const text = [link(row).textContent, row.id, row.group, row.state, state, row.unseen && "unseen", row.where];
  const all = text.filter(Boolean).join(" ").toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word));
}

/** @param {List} list */
export function inbox(list) {
  if (!layout || Date.now() - touchedAt > holdFor) {
    layout = { list, groups: Map.groupBy(list.rows.filter(matches), (row) => row.group) };
  }
  const current = new Map(list.rows.map((row) => [addressOf(row), row]));
  const asItIs = (/** @type {Row} */ row) => current.get(addressOf(row)) ?? { ...row, ...gone, unseen: false };
  const touch = () => {
    touchedAt = Date.now();
  };
  const away = (list.hosts ?? []).filter((host) => host.state === "unreachable");
  return [
    h(
      "section.inbox",
      { "aria-label": "Agents", tabindex: -1 },
      h("div.inbox-bar", {}, filter(), newAgentButton(!location.hash.startsWith("#/agent/"))),
      h(
        "p.counts",
        {},
        layout.list.counts?.map((part) => h(`span.${part.tone}`, { "data-key": part.class }, part.text)),
      ),
      lostNotice(layout.list.lost ?? 0),
      h(
        "div.groups",
        { pointerdown: touch, pointermove: touch },
        [...layout.groups].map(([name, rows]) => group(name, rows.map(asItIs))),
      ),
      layout.groups.size === 0 && nothing(list),
      problems([...list.errors, ...away.map((host) => ({ source: host.name, error: "this host cannot be reached" }))]),
      newAgentDialog(),
    ),
    actions.toast(),
  ];
}

function filter() {
  return h("input", {
    type: "search",
    id: "filter",
    placeholder: "Filter",
    "aria-label": "Filter agents",
    autocapitalize: "none",
    autocomplete: "off",
    value: query,
    input: (event) => {
      query = /** @type {HTMLInputElement} */ (event.target).value;
      touchedAt = 0;
      live.redraw();
    },
  });
}

/** @param {number} lost */
function lostNotice(lost) {
  const text = `${count(lost, "session")} ${lost === 1 ? "is" : "are"} lost`;
  return lost > 0 && h("a.lost", { href: "#/sessions" }, text, h("span", {}, "Resume", icon("next")));
}

/**
 * @param {List} list
 * @returns {Child}
 */
function nothing(list) {
  if (list.rows.length > 0)
    return empty("No agent matches", `Clear the filter to see all ${count(list.rows.length, "agent")}.`);
  return empty(
    "No agents are running",
    "Start one here or in any terminal. If it does not appear, ",
    code("reconciler doctor"),
    " says why.",
  );
}

/** @param {Row} row */
const canBeSeen = (row) => Boolean(row.unseen && row.actions?.includes("seen"));

/**
 * A tap waits for the one before it, so that a quick run of taps loses none.
 * @param {Row[]} rows
 */
async function markSeen(rows) {
  while (actions.busy) await new Promise((resolve) => setTimeout(resolve, 50));
  await actions.run("seen", { ids: rows.map((row) => row.id) }, "Marked as seen.");
}

/**
 * @param {string} name
 * @param {Row[]} rows
 */
function group(name, rows) {
  const results = name === "Unseen";
  const unseen = rows.filter(canBeSeen);
  /**
   * @param {string} selector
   * @param {Row[]} these
   * @param {string} label
   * @param {Child} text
   */
  const button = (selector, these, label, text) =>
    h(
      selector,
      { type: "button", "aria-label": label, disabled: these.length === 0 || !isLive(), click: () => markSeen(these) },
      text,
    );
  return h(
    "div.group",
    { "data-key": name },
    h(
      "div.group-head",
      {},
      h("h2", {}, name, h("span.quiet", {}, ` ${rows.length}`)),
      results && button("button.plain.small", unseen, "Mark all seen", "Mark all seen"),
    ),
    h(
      "ul",
      {},
      rows.map((row) =>
        h(
          "li",
          { "data-key": addressOf(row) },
          link(row),
          results && button("button.plain.seen", [row].filter(canBeSeen), `Mark ${row.label} seen`, icon("check")),
        ),
      ),
    ),
  );
}

/** @param {Row} row */
function link(row) {
  const address = addressOf(row);
  const notes = [row.tool, row.remote && literal(row.host ?? ""), row.parent && "subagent", row.muted && "muted"];
  return h(
    "a.row",
    { href: address, "aria-current": location.hash === address && "page", "data-unseen": row.unseen },
    h("span.name", {}, row.depth ? "└ " : "", row.label, h("span.quiet", {}, ` ${notes.filter(Boolean).join(" · ")}`)),
    h("span.age", {}, age(row.since)),
    h("span.status", {}, badge(row), h("span.place", {}, middle(row.place ?? ""))),
    h(
      "span.figures",
      {},
      h("span.tasks", {}, row.tasks && `${row.tasks.done}/${row.tasks.total} tasks`),
      h(
        "span.context",
        {},
        gauge(row.usage?.context_percent, "context used") ?? (row.context && `${row.context} tokens`),
      ),
      h("span.cost", {}, row.cost),
    ),
    row.pull && h(`span.pull.${row.pull.tone}`, {}, row.pull.text),
    row.doing && h("span.doing", {}, doing(row)),
  );
}
