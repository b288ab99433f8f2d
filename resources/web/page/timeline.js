// One agent's timeline: its bar, and its states in order. Waits are tall, and work is half as tall.

/** @import {History, Period, Span, Timeline, View} from "./types.d.ts" */

import { h } from "./dom.js";
import { clock } from "./format.js";
import { live, now } from "./live.js";
import { badge, choice, empty } from "./parts.js";
import { figures, sentence } from "./report.js";
import { Resource } from "./resource.js";

/**
 * A gradient that is painted where a bar has a mark.
 * @param {string} bar
 * @param {string} mark as in the server's view.Mark
 * @param {string} colour the name of a CSS variable
 */
function layer(bar, mark, colour) {
  const at = (/** @type {number} */ cell) => `${((100 * cell) / bar.length).toFixed(2)}%`;
  const runs = [...bar.matchAll(new RegExp(`${mark}+`, "g"))];
  const stops = runs.map((run) => `transparent 0 ${at(run.index)}, var(${colour}) 0 ${at(run.index + run[0].length)}`);
  return `linear-gradient(to right, ${["transparent 0", ...stops, "transparent 0"].join(", ")})`;
}

/**
 * A bar is one element, so that a month of 200 agents draws quickly.
 * @param {string} bar
 */
export function track(bar) {
  const layers = [
    layer(bar, "4", "--waiting-fill"),
    layer(bar, "3", "--working"),
    layer(bar, "2", "--quiet"),
    layer(bar, "1", "--hover"),
  ];
  return h("span.track", { "--layers": layers.join(", "), "aria-hidden": "true" });
}

/**
 * A time, with its date once a weekday could mean two days.
 * @param {string | number} time
 */
function moment(time) {
  const date = new Date(time);
  return now() - date.getTime() < 6 * 86400_000
    ? clock(time)
    : date.toLocaleString([], { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
}

/** @param {Period} scale */
export function axis({ start, end }) {
  return h("div.axis", { "aria-hidden": "true" }, h("span", {}, moment(start)), h("span", {}, moment(end)));
}

export function legend() {
  const marks = Object.entries({ "waiting for you": "4", working: "3", "at rest": "2", "not recorded": "1" });
  return h(
    "p.legend",
    { "aria-hidden": "true" },
    marks.map(([text, mark]) => h("span", {}, track(mark), text)),
  );
}

/** @param {History} history */
export function nothingRecorded({ notes }) {
  return notes.length > 0
    ? empty("Nothing was recorded in this time", sentence(notes.join(" ")))
    : empty("No agent ran in this time", "An agent's work and waits appear here as they happen.");
}

/** @param {History} history */
export function notices({ notes }) {
  return notes.length > 0 && h("p.notice", {}, sentence(notes.join(" ")));
}

/**
 * The states of one agent, the latest first.
 * @param {string} id
 * @param {string} period
 * @param {boolean} withBar
 * @returns {View}
 */
export function timelineView(id, period = "24h", withBar = true) {
  /** @type {Resource<History>} */
  const history = new Resource(`history?period=${period}&id=${id}`, 15_000);
  let onlyWaits = !withBar;
  let limit = 12;
  /** @param {boolean} chosen */
  const choose = (chosen) => {
    onlyWaits = chosen;
    live.redraw();
  };
  const showMore = () => {
    limit += 100;
    live.redraw();
  };
  /** @param {Span} span */
  const item = (span) => h("li", {}, h("span.quiet", {}, moment(span.start)), badge(span), h("span", {}, span.length));

  /** @param {Timeline} line */
  const states = ({ spans = [] }) => {
    const waits = spans.filter((span) => span.tone === "waiting");
    const shown = (onlyWaits && waits.length > 0 ? waits : spans).toReversed();
    /** @type {[boolean, string][]} */
    const kinds = [
      [true, `Waits (${waits.length})`],
      [false, "Every state"],
    ];
    return [
      waits.length > 0 && choice("States", kinds, onlyWaits, choose),
      h("ul.spans", {}, shown.slice(0, limit).map(item)),
      shown.length > limit && h("button.more-rows", { type: "button", click: showMore }, "Show earlier"),
    ];
  };

  /** @param {History} value */
  const draw = (value) => {
    const line = value.agents[0];
    if (!line && value.notes.length > 0) return nothingRecorded(value);
    if (!line) return empty("Nothing was recorded in this time", "The daemon did not see this agent run.");
    return h(
      "div.states",
      {},
      withBar && [notices(value), h("div", {}, track(line.bar), axis(value.scale))],
      figures("dl.values", {
        Waited: withBar && line.waited,
        Worked: withBar && line.worked,
        Turns: String(line.turns),
        "Last turn": line.ending,
        Tool: !withBar && line.tool,
      }),
      states(line),
    );
  };
  return { render: () => history.show("the timeline", draw), close: () => history.close() };
}
