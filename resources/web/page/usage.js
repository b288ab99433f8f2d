// Tokens and cost by day, model and repository, and the accounts' quotas.

/** @import {Quota, Report, Spend, Usage, View} from "./types.d.ts" */

import { h } from "./dom.js";
import { age, clock, compact, duration, literal, money } from "./format.js";
import { live, now } from "./live.js";
import { choice, empty, gauge, problems } from "./parts.js";
import { Resource } from "./resource.js";

/** @typedef {{of: (spend: Spend) => number, text: (spend: Spend) => string}} Measure */

/** @param {Spend} spend */
function tokens(spend) {
  return spend.input + spend.output + spend.cache_read + spend.cache_write;
}

/** @type {{cost: Measure, tokens: Measure}} */
const measures = {
  cost: {
    of: (spend) => spend.cost_usd ?? 0,
    text: (spend) =>
      spend.cost_usd === undefined ? "no price" : money(spend.cost_usd) + (spend.cost_partial ? "+" : ""),
  },
  tokens: { of: tokens, text: (spend) => compact(tokens(spend)) },
};

/**
 * @param {Spend[]} rows
 * @param {Measure} measure
 * @returns {(spend: Spend) => string} a row's size, as a percentage of the largest
 */
function sizer(rows, measure) {
  const most = Math.max(...rows.map(measure.of)) || 1;
  return (spend) => `${((100 * measure.of(spend)) / most).toFixed(1)}%`;
}

/**
 * @param {Report} report
 * @param {string} firstDay in the server's time zone
 * @param {number} days
 * @param {Measure} measure
 */
function columns(report, firstDay, days, measure) {
  const size = sizer(report.rows, measure);
  const byDay = new Map(report.rows.map((row) => [row.day, row]));
  const first = Date.parse(firstDay);
  const dates = Array.from({ length: days }, (_, i) => new Date(first + i * 86400_000).toISOString().slice(0, 10));
  const top = report.rows.reduce((a, b) => (measure.of(b) > measure.of(a) ? b : a));
  return h(
    "div.card",
    {},
    h("h2", {}, "By day", h("span.quiet", {}, ` most on ${top.day}: ${measure.text(top)}`)),
    h(
      "div.columns",
      {},
      dates.map((date) => {
        const row = byDay.get(date);
        const text = `${date}: ${row ? measure.text(row) : "nothing"}`;
        return h("i", { "--part": row ? size(row) : "0%", role: "img", "aria-label": text, title: text });
      }),
    ),
    h("div.axis", { "aria-hidden": "true" }, h("span", {}, dates[0]), h("span", {}, dates.at(-1))),
  );
}

/**
 * @param {string} heading
 * @param {Report} report
 * @param {"model" | "repo"} key
 * @param {Measure} measure
 */
function bars(heading, report, key, measure) {
  const size = sizer(report.rows, measure);
  const rows = report.rows.toSorted((a, b) => measure.of(b) - measure.of(a));
  const item = (/** @type {Spend} */ row) =>
    h(
      "li",
      {},
      h("span.path", {}, literal(row[key] ?? "unknown")),
      h("span.meter", { "--part": size(row) }),
      h("span.amount", {}, measure.text(row)),
    );
  return h("div.card", {}, h("h2", {}, heading), h("ul.bars", {}, rows.map(item)));
}

/** @param {Quota} quota */
function quota(quota) {
  const reset = quota.resets_at !== undefined && Date.parse(quota.resets_at) < now();
  const when = quota.resets_at && !reset ? `resets ${clock(quota.resets_at)}, ` : "";
  return h(
    "li",
    {},
    h(
      "span.path",
      {},
      literal(`${quota.tool} ${quota.limit ?? ""} ${duration(quota.window_minutes * 60).replace(" 0m", "")}`),
    ),
    reset ? h("span", {}, "has reset") : gauge(quota.used_percent, "quota used"),
    h("span.quiet", {}, `${when}seen ${age(quota.seen_at)} ago`),
  );
}

/**
 * @param {Usage} usage
 * @param {number} days
 * @param {Measure} measure
 */
function draw({ first_day, day, model, repo }, days, measure) {
  const quotas =
    day.quotas.length > 0 &&
    h("div.card", { "data-key": "quotas" }, h("h2", {}, "Quotas"), h("ul.quotas", {}, day.quotas.map(quota)));
  if (day.rows.length === 0) {
    return [
      empty(
        "No usage in this time",
        "It is read from your agents' own files. Prompt an agent, or choose a longer period.",
      ),
      quotas,
      problems(day.errors),
    ];
  }
  const total = (/** @type {string} */ term, /** @type {string} */ value) =>
    h("div", {}, h("dt", {}, term), h("dd", {}, value));
  return [
    h(
      "dl.totals",
      {},
      total("Cost at API prices", measures.cost.text(day.total)),
      total("Tokens", measures.tokens.text(day.total)),
      total("Requests", compact(day.total.requests)),
    ),
    day.unpriced_models.length > 0 &&
      h(
        "p.quiet",
        {},
        `A cost with + leaves out models that have no price: ${literal(day.unpriced_models.join(", "))}.`,
      ),
    quotas,
    columns(day, first_day, days, measure),
    h("div.pair", {}, bars("By model", model, "model", measure), bars("By repository", repo, "repo", measure)),
    problems(day.errors),
  ];
}

/** @returns {View} */
export function usageView() {
  let days = 30;
  /** @type {keyof typeof measures} */
  let measure = "cost";
  /** @type {Resource<Usage>} */
  let usage = new Resource(`usage?days=${days}`, 60_000);
  /** @param {number} chosen */
  const chooseDays = (chosen) => {
    days = chosen;
    usage.close();
    usage = new Resource(`usage?days=${days}`, 60_000);
    live.redraw();
  };
  /** @param {keyof typeof measures} chosen */
  const chooseMeasure = (chosen) => {
    measure = chosen;
    live.redraw();
  };
  /** @type {[number, string][]} */
  const periods = [
    [7, "7 days"],
    [30, "30 days"],
    [90, "90 days"],
  ];
  /** @type {[keyof typeof measures, string][]} */
  const kinds = [
    ["cost", "Cost"],
    ["tokens", "Tokens"],
  ];
  return {
    render: () =>
      h(
        "section.report",
        { "data-key": "usage" },
        h(
          "div.tools",
          {},
          choice("Period", periods, days, chooseDays),
          choice("Measure", kinds, measure, chooseMeasure),
        ),
        usage.show("the usage", (value) => draw(value, days, measures[measure])),
      ),
    close: () => usage.close(),
  };
}
