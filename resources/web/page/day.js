// How long agents worked and waited in a period: in all, by repository, and each on a timeline.

/** @import {History, Timeline, View} from "./types.d.ts" */

import { h } from "./dom.js";
import { live } from "./live.js";
import { figures, LongList, Report, sameAs } from "./report.js";
import { axis, legend, nothingRecorded, notices, timelineView, track } from "./timeline.js";

/** @param {History} history */
function repositories({ repos }) {
  const row = (/** @type {History["repos"][0]} */ repo) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, repo.name),
      [String(repo.agents), repo.worked, repo.waited].map((text) => h("td", {}, text)),
    );
  const titles = ["Repository", "Agents", "Worked", "Waited"].map((title) => h("th", { scope: "col" }, title));
  return h("table.repos", {}, h("thead", {}, h("tr", {}, titles)), h("tbody", {}, repos.map(row)));
}

/** @returns {View} */
export function dayView() {
  /** @type {{id: string, view: View} | undefined} The agent whose states are shown. */
  let opened;
  const fold = () => {
    opened?.view.close();
    opened = undefined;
  };
  const list = new LongList();
  /** @type {Report<History>} */
  const report = new Report("history", { period: "today" }, 30_000, fold);

  /** @param {Timeline} line */
  const item = (line) => {
    const isOpen = opened?.id === line.id;
    const click = () => {
      fold();
      if (!isOpen) opened = { id: line.id, view: timelineView(line.id, report.query.get("period") ?? "", false) };
      live.redraw();
    };
    const place = line.parent ? `subagent of ${line.parent}` : [line.repo, line.branch].filter(Boolean).join(" · ");
    return h(
      "li",
      { "data-key": line.id, "data-nested": line.parent !== undefined },
      h(
        "button.line.timeline",
        { type: "button", "aria-expanded": String(isOpen), click },
        h("span.what", {}, h("strong", {}, line.label), " ", h("span.quiet", {}, place)),
        h(
          "span.amount",
          {},
          line.waiting_secs > 0 ? h("strong", {}, `waited ${line.waited}`) : h("span.quiet", {}, "no wait"),
          " ",
          line.working_secs > 0 && h("span.quiet", {}, `worked ${line.worked}`),
        ),
        track(line.bar),
      ),
      isOpen &&
        h("div.opened", {}, opened?.view.render(), h("a.button", { href: `#/agent/${line.id}` }, "Open this agent")),
    );
  };

  /** @param {History} history */
  const draw = (history) => {
    const { total, agents } = history;
    if (agents.length === 0) return nothingRecorded(history);
    const timelines = list.show(
      "agents",
      agents,
      (line) => [line.label, line.repo, line.branch, line.tool, line.parent],
      (shown) => [axis(history.scale), h("ul.lines-list", {}, shown.map(item))],
    );
    return [
      notices(history),
      h(
        "div.halves",
        {},
        h(
          "div.card",
          { "data-key": "summary" },
          figures("dl.totals", { "Waited for you": total.waited, Worked: total.worked, Agents: String(agents.length) }),
          repositories(history),
          agents.some((line) => line.parent) &&
            h("p.footnote", {}, "Time that a subagent and its parent spent in the same state counts once."),
        ),
        h("div.card.listing", {}, timelines, legend()),
      ),
      sameAs(history.command),
    ];
  };

  return {
    render: () =>
      h(
        "section.report.wide",
        { "data-key": "day" },
        h("div.pickers", {}, report.picker("Period", "period", "periods")),
        report.data.show("the history", draw),
      ),
    close: () => {
      fold();
      report.close();
    },
  };
}
