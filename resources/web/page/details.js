// Two of an agent's panels: its screen, and every value of its row in full.

/** @import {Child, Pull, Row, View} from "./types.d.ts" */

import { h } from "./dom.js";
import { count, literal } from "./format.js";
import { code, doing, gauge, literally } from "./parts.js";
import { Resource } from "./resource.js";
import { timelineView } from "./timeline.js";

/**
 * @param {string} id
 * @returns {View}
 */
export function screenView(id) {
  /** @type {Resource<{screen: string}>} */
  const screen = new Resource(`agents/${id}/screen`, 2000, 10_000).follow(id);
  return {
    render: () =>
      screen.show("the screen", ({ screen: text }) =>
        text
          ? literally("div.screen", "The agent's screen", h("pre", {}, text.trimEnd()))
          : h("p.quiet", {}, "Its terminal cannot be read from here."),
      ),
    close: () => screen.close(),
  };
}

/** @param {Pull} pull */
export function pullLink({ text, tone, url }) {
  if (!url?.startsWith("https://")) return h(`span.${tone}`, {}, text);
  return h(`a.${tone}`, { href: url, target: "_blank", rel: "noreferrer" }, text);
}

/**
 * @param {Row} row
 * @param {string} [title] the one that the agent gave its conversation
 */
export function facts(row, title) {
  const { usage, tasks } = row;
  /** @type {[string, Child][]} */
  const all = [
    ["Title", title],
    ["Doing", doing(row)],
    ["Tool", [row.tool, usage?.model && ` · ${literal(usage.model)}`]],
    ["Host", row.remote && literal(row.host ?? "")],
    ["Repository", literal(row.worktree?.repo ?? "")],
    ["Branch", literal(row.worktree?.branch ?? "")],
    ["Pull request", row.pull && [pullLink(row.pull), row.pull.note && h("p.quiet", {}, literal(row.pull.note))]],
    ["Folder", literal(row.dir ?? row.worktree?.path ?? "")],
    ["Terminal", literal(row.where ?? "")],
    ["Context", gauge(usage?.context_percent, "context used") ?? (row.context && `${row.context} tokens`)],
    ["Cost", row.cost],
    ["Tasks", tasks && `${tasks.done} of ${tasks.total}`],
    ["Running", row.subagents ? count(row.subagents, "subagent") : ""],
    ["Alerts", row.muted && "muted"],
    ["Id", code(row.id)],
  ];
  return h(
    "dl.facts.card",
    {},
    all.map(([term, value]) => value && h("div", { "data-key": term }, h("dt", {}, term), h("dd", {}, value))),
  );
}

/**
 * @param {string} id
 * @param {() => {row: Row, title?: string}} about
 * @returns {View}
 */
export function detailsView(id, about) {
  const timeline = timelineView(id);
  return {
    render: () =>
      h(
        "div.stack",
        {},
        facts(about().row, about().title),
        h("div.card", {}, h("h3", {}, "Timeline"), timeline.render()),
      ),
    close: () => timeline.close(),
  };
}
