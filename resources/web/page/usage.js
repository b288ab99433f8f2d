// Tokens and cost for a period, by day and by the chosen grouping, and the accounts' quotas.

/** @import {Spend, Usage, View} from "./types.d.ts" */

import { h } from "./dom.js";
import { literal } from "./format.js";
import { live } from "./live.js";
import { empty, gauge, problems } from "./parts.js";
import { figures, LongList, Report, sameAs } from "./report.js";

/**
 * @param {Spend[]} rows
 * @returns {(row: Spend) => string} a row's size, as a percentage of the largest
 */
function sizer(rows) {
  const most = rows.reduce((size, row) => Math.max(size, row.size), 0) || 1;
  return (row) => `${((100 * row.size) / most).toFixed(1)}%`;
}

/** @param {Spend | undefined} day */
function dateOf(day) {
  const date = new Date(day?.name ?? 0);
  return date.toLocaleDateString([], { weekday: "short", day: "numeric", month: "short", timeZone: "UTC" });
}

/**
 * A column for each day. A tap, a drag or an arrow key picks the day whose figures are shown.
 * @param {Usage} usage
 * @param {string} picked
 * @param {(day: string) => void} pick
 */
function chart({ days, measure }, picked, pick) {
  const day = days.find((row) => row.name === picked) ?? days.reduce((a, b) => (b.size >= a.size ? b : a));
  const index = days.indexOf(day);
  const size = sizer(days);
  const text = `${day.cost}, ${day.tokens} tokens`;
  const pickAt = (/** @type {number} */ i) => {
    const next = days[Math.min(Math.max(i, 0), days.length - 1)];
    if (next && next !== day) pick(next.name);
  };
  /** @param {Event} event */
  const point = (event) => {
    const box = /** @type {Element} */ (event.target).closest(".columns")?.getBoundingClientRect();
    if (box && event instanceof MouseEvent) pickAt(Math.floor((days.length * (event.clientX - box.left)) / box.width));
  };
  /** @param {Event} event */
  const keydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[/** @type {KeyboardEvent} */ (event).key];
    if (step) pickAt(index + step);
  };
  const slider = { "aria-valuemin": 1, "aria-valuemax": days.length, "aria-valuenow": index + 1, role: "slider" };
  return h(
    "div.chart",
    {},
    h("p.readout", {}, h("span.quiet", {}, dateOf(day)), h("span", {}, text)),
    h(
      "div.columns",
      {
        ...slider,
        "aria-label": `Daily ${measure}`,
        "aria-valuetext": `${dateOf(day)}: ${text}`,
        tabindex: 0,
        pointerdown: point,
        pointermove: point,
        keydown,
      },
      days.map((row) => h("i", { "--part": size(row), "data-picked": row === day, "data-used": row.size > 0 })),
    ),
    h("div.axis", { "aria-hidden": "true" }, h("span", {}, dateOf(days[0])), h("span", {}, dateOf(days.at(-1)))),
  );
}

/** @param {Spend} row */
function counts(row) {
  return {
    Requests: row.requests,
    Input: row.input,
    Output: row.output,
    "Cache read": row.cache_read,
    "Cache write": row.cache_write,
  };
}

/** @param {Usage} usage */
function quotas({ quotas }) {
  const item = (/** @type {Usage["quotas"][0]} */ quota) =>
    h("li", {}, gauge(quota.percent, "quota used"), h("span.quiet", {}, quota.text));
  return (
    quotas.length > 0 &&
    h("div.card", { "data-key": "quotas" }, h("h2", {}, "Quotas"), h("ul.quotas", {}, quotas.map(item)))
  );
}

/** @returns {View} */
export function usageView() {
  let pickedDay = "";
  let opened = "";
  const list = new LongList();
  /** @type {Report<Usage>} */
  const report = new Report("usage", { period: "week", by: "branch" }, 30_000, () => {
    opened = "";
  });

  /** @param {string} day */
  const pickDay = (day) => {
    pickedDay = day;
    live.redraw();
  };

  /**
   * @param {Spend} row
   * @param {string} size
   */
  const item = (row, size) => {
    const key = `${row.name} ${row.detail}`;
    const click = () => {
      opened = opened === key ? "" : key;
      live.redraw();
    };
    return h(
      "li",
      { "data-key": key },
      h(
        "button.line.spend",
        { type: "button", "aria-expanded": String(opened === key), click },
        h("span.what", {}, h("strong", {}, row.name), " ", h("span.quiet", {}, row.detail)),
        h("span.amount", {}, h("strong", {}, row.cost), " ", h("span.quiet", {}, `${row.tokens} tokens`)),
        h("span.share", { "--part": size }),
      ),
      opened === key &&
        h(
          "div.opened",
          {},
          figures("dl.values", counts(row)),
          row.id && h("a.button", { href: `#/agent/${row.id}` }, "Open this session"),
        ),
    );
  };

  /** @param {Usage} usage */
  const draw = (usage) => {
    const { total, rows, unpriced_models } = usage;
    if (rows.length === 0) {
      const advice = "It is read from your agents' own files. Prompt an agent, or choose a longer period.";
      return [empty("No usage in this time", advice), quotas(usage), problems(usage.errors)];
    }
    const size = sizer(rows);
    const summary = h(
      "div.card",
      { "data-key": "summary" },
      figures("dl.totals", { "Cost at API prices": total.cost, Tokens: total.tokens, Requests: total.requests }),
      usage.days.length > 1 && chart(usage, pickedDay, pickDay),
      unpriced_models.length > 0 &&
        h("p.footnote", {}, `No price for ${literal(unpriced_models.join(", "))}. Costs marked + or ? leave that out.`),
    );
    const breakdown = list.show(
      "rows",
      rows,
      (row) => [row.name, row.detail],
      (shown) =>
        h(
          "ul.lines-list",
          {},
          shown.map((row) => item(row, size(row))),
        ),
    );
    return [
      problems(usage.errors),
      h(
        "div.halves",
        {},
        summary,
        h("div.card.listing", {}, breakdown, h("p.footnote", {}, `Bars show ${usage.measure}.`)),
        quotas(usage),
      ),
      sameAs(usage.command),
    ];
  };

  return {
    render: () =>
      h(
        "section.report.wide",
        { "data-key": "usage" },
        h(
          "div.pickers",
          {},
          report.picker("Period", "period", "periods"),
          report.picker("Group by", "by", "groupings"),
        ),
        report.data.show("the usage", draw),
      ),
    close: () => report.close(),
  };
}
