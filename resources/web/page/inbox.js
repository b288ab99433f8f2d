// The list of agents, in the order of the queue.

/** @import {Child, List, Row} from "./types.d.ts" */

import { h } from "./dom.js";
import { age, count, literal } from "./format.js";
import { live } from "./live.js";
import { addressOf, badge, code, doing, empty, gauge, gone, problems } from "./parts.js";
import { lostNotice } from "./sessions.js";

/** Rows keep their places for this long after the pointer was last on the list. */
const holdFor = 1500;

let query = "";
let touchedAt = 0;
/** @type {Map<string, Row[]>} The rows as they were last laid out, by group. */
let groups = new Map();

/** @param {Row} row */
function matches(row) {
  const text = [row.label, row.id, row.tool, row.host, row.place, row.state, row.text, row.group, row.where].join(" ");
  return query.split(/\s+/).every((word) => text.toLowerCase().includes(word));
}

/** @param {List} list */
export function inbox(list) {
  if (Date.now() - touchedAt > holdFor) groups = Map.groupBy(list.rows.filter(matches), (row) => row.group);
  const current = new Map(list.rows.map((row) => [addressOf(row), row]));
  const touch = () => {
    touchedAt = Date.now();
  };
  const away = (list.hosts ?? []).filter((host) => host.state === "unreachable");
  return h(
    "section.inbox",
    { "aria-label": "Agents" },
    h("input.filter", {
      type: "search",
      id: "filter",
      placeholder: "Filter by name, branch or state",
      "aria-label": "Filter agents",
      autocapitalize: "none",
      value: query,
      input: (event) => {
        query = /** @type {HTMLInputElement} */ (event.target).value.toLowerCase();
        touchedAt = 0;
        live.redraw();
      },
    }),
    h(
      "p.counts",
      {},
      list.counts?.map((part) => h(`span.${part.tone}`, { "data-key": part.class }, part.text)),
    ),
    lostNotice(list.lost ?? 0),
    h(
      "div.groups",
      { pointerdown: touch, pointermove: touch },
      [...groups].map(([group, rows]) =>
        h(
          "div.group",
          { "data-key": group },
          h("h2", {}, group, h("span.quiet", {}, ` ${rows.length}`)),
          h(
            "ul",
            {},
            rows.map((row) => item(current.get(addressOf(row)) ?? { ...row, ...gone })),
          ),
        ),
      ),
    ),
    groups.size === 0 && nothing(list),
    problems([...list.errors, ...away.map((host) => ({ source: host.name, error: "this host cannot be reached" }))]),
  );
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
    "Start one in any terminal and it appears here. If it does not, ",
    code("reconciler doctor"),
    " says why.",
  );
}

/** @param {Row} row */
function item(row) {
  const address = addressOf(row);
  const notes = [row.tool, row.remote && literal(row.host ?? ""), row.parent && "subagent", row.muted && "muted"];
  return h(
    "li",
    { "data-key": address },
    h(
      "a.row",
      { href: address, "aria-current": location.hash === address && "page", "data-unseen": row.unseen },
      h(
        "span.name",
        {},
        row.depth ? "└ " : "",
        row.label,
        h(
          "span.quiet",
          {},
          notes
            .filter(Boolean)
            .map((note) => ` ${note}`)
            .join(""),
        ),
      ),
      badge(row),
      h("span.age", {}, age(row.since)),
      h("span.place", {}, row.place),
      h(
        "span.figures",
        {},
        h("span.tasks", {}, row.tasks && [`${row.tasks.done}/${row.tasks.total}`, h("span.unit", {}, " tasks")]),
        h("span.context", {}, gauge(row.usage?.context_percent, "context used") ?? row.context),
        h("span.cost", {}, row.cost),
      ),
      row.doing && h("span.doing", {}, doing(row)),
    ),
  );
}
