// Timelines: of all agents, and of one. Waits are tall and striped, and work is a solid bar.

/** @import {History, Period, Timeline, View} from "./types.d.ts" */

import { h } from "./dom.js";
import { clock, count, duration } from "./format.js";
import { live } from "./live.js";
import { addressOf, badge, choice, empty } from "./parts.js";
import { Resource } from "./resource.js";

const maxTimelines = 300;

/** @typedef {{from: number, to: number}} Scale */

/**
 * The part of a history that has any agent in it.
 * @param {History} history
 * @returns {Scale}
 */
function scaleOf(history) {
  const to = Date.parse(history.until);
  const first = history.agents.reduce(
    (time, line) => Math.min(time, Date.parse(line.spans[0]?.start ?? history.until)),
    to,
  );
  return { from: Math.min(first, to - 5 * 60_000), to };
}

/**
 * @param {string} selector
 * @param {Period} period
 * @param {Scale} scale
 * @param {string} what
 */
function bar(selector, period, { from, to }, what) {
  const [start, end] = [Math.max(from, Date.parse(period.start)), Date.parse(period.end)];
  const percent = (/** @type {number} */ time) => `${((100 * time) / (to - from)).toFixed(2)}%`;
  const title = `${what} ${clock(start)} to ${clock(end)}, ${duration((end - start) / 1000)}`;
  return end > start && h(selector, { "--left": percent(start - from), "--part": percent(end - start), title });
}

/**
 * @param {Timeline} line
 * @param {History} history
 * @param {Scale} scale
 */
function track(line, history, scale) {
  return h(
    "span.track",
    { role: "img", "aria-label": `worked ${duration(line.working_secs)}, waited ${duration(line.waiting_secs)}` },
    history.gaps.map((gap) => bar("i.gap", gap, scale, "not recorded")),
    line.spans.map((span) => {
      const kind = span.tone === "waiting" ? "i.waits" : span.tone === "working" ? "i.works" : "i.rests";
      return bar(kind, span, scale, span.text);
    }),
  );
}

/** @param {Scale} scale */
function axis({ from, to }) {
  return h(
    "div.axis",
    { "aria-hidden": "true" },
    [0, 0.5, 1].map((part) => h("span", {}, clock(from + part * (to - from)))),
  );
}

function legend() {
  const keys = Object.entries({ waits: "waiting for you", works: "working", rests: "at rest", gap: "not recorded" });
  return h(
    "p.legend",
    {},
    keys.map(([kind, text]) =>
      h("span", {}, h("span.track", {}, h(`i.${kind}`, { "--left": "0%", "--part": "100%" })), text),
    ),
  );
}

/** @param {History} history */
function nothingRecorded(history) {
  return empty("Nothing was recorded in this time", history.notes ?? "No agent was running.");
}

/** @param {History} history */
function drawDay(history) {
  if (history.agents.length === 0) return nothingRecorded(history);
  const scale = scaleOf(history);
  const lines = history.agents.toSorted((a, b) => b.waiting_secs - a.waiting_secs || b.working_secs - a.working_secs);
  const listed = new Set(live.list?.rows.map(addressOf));
  return [
    h(
      "dl.totals",
      {},
      h("div", {}, h("dt", {}, "Waited for you"), h("dd", {}, duration(history.total.waiting_secs))),
      h("div", {}, h("dt", {}, "Worked"), h("dd", {}, duration(history.total.working_secs))),
      h("div", {}, h("dt", {}, "Agents"), h("dd", {}, String(lines.length))),
    ),
    legend(),
    h("div.timeline", { "data-key": "axis" }, h("span.who", {}), axis(scale), h("span.waited.quiet", {}, "waited")),
    h(
      "ul.timelines",
      {},
      lines
        .slice(0, maxTimelines)
        .map((line) =>
          h(
            "li.timeline",
            { "data-key": line.id },
            h(
              "span.who",
              {},
              listed.has(addressOf(line)) ? h("a", { href: addressOf(line) }, line.label) : line.label,
              h("span.quiet", {}, ` ${line.place ?? ""}`),
            ),
            track(line, history, scale),
            h("span.waited", {}, line.waiting_secs >= 1 && duration(line.waiting_secs)),
          ),
        ),
    ),
    lines.length > maxTimelines &&
      h("p.quiet", {}, `${count(lines.length - maxTimelines, "agent")} that waited less are left out.`),
  ];
}

/** @returns {View} */
export function dayView() {
  let hours = 24;
  /** @type {Resource<History>} */
  let history = new Resource(`history?hours=${hours}`, 30_000);
  /** @param {number} chosen */
  const choose = (chosen) => {
    hours = chosen;
    history.close();
    history = new Resource(`history?hours=${hours}`, 30_000);
    live.redraw();
  };
  /** @type {[number, string][]} */
  const periods = [
    [4, "4 hours"],
    [24, "24 hours"],
    [168, "7 days"],
  ];
  return {
    render: () =>
      h(
        "section.report",
        { "data-key": "day" },
        choice("Period", periods, hours, choose),
        history.show("the history", drawDay),
      ),
    close: () => history.close(),
  };
}

/**
 * @param {string} id
 * @returns {View}
 */
export function timelineView(id) {
  /** @type {Resource<History>} */
  const history = new Resource(`history?hours=24&id=${id}`, 15_000);
  /** @param {History} value */
  const draw = (value) => {
    const line = value.agents[0];
    if (!line) return nothingRecorded(value);
    const scale = scaleOf(value);
    const length = (/** @type {Period} */ span) => duration((Date.parse(span.end) - Date.parse(span.start)) / 1000);
    return [
      track(line, value, scale),
      axis(scale),
      h(
        "ul.spans",
        {},
        line.spans
          .slice(-30)
          .toReversed()
          .map((span) => h("li", {}, h("span.quiet", {}, clock(span.start)), badge(span), h("span", {}, length(span)))),
      ),
    ];
  };
  return { render: () => history.show("the timeline", draw), close: () => history.close() };
}
