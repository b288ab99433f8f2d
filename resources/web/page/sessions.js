// Every session: a search, the lost and stopped ones to resume, and the processes that agents run.

/** @import {Child, ProcessGroup, Sessions, StoredRow, View} from "./types.d.ts" */

import { Actions, launchTimeout } from "./actions.js";
import { h } from "./dom.js";
import { age, literal } from "./format.js";
import { live } from "./live.js";
import { addressOf, choice, controlAdvice, empty, middle } from "./parts.js";
import { Resource } from "./resource.js";
import { Search } from "./search.js";

/** @param {number} bytes */
const memory = (bytes) => `${Math.ceil(bytes / 2 ** 20)} MiB`;

/** @param {{name: string, ports: number[]}[]} processes */
const names = (processes) =>
  processes.map(({ name, ports }) => (ports.length > 0 ? `${name} (port ${ports.join(", ")})` : name)).join(", ");

/**
 * @param {string} key
 * @param {Child} title
 * @param {Child} detail
 * @param {Child} end
 */
function entry(key, title, detail, end) {
  return h("li.entry", { "data-key": key }, h("div", {}, h("p", {}, title), h("p.about", {}, detail)), end);
}

/**
 * @param {string} title
 * @param {Child[]} items
 * @param {Child} [action] for all of them
 */
function list(title, items, action) {
  const head = h("div.bar", {}, h("h2", {}, title), action);
  return items.length > 0 && h("div.card", { "data-key": title }, head, h("ul.entries", {}, items));
}

/** @param {{id?: string, label?: string, tool: string}} agent */
function title({ id, label, tool }) {
  return [
    id ? h("a", { href: addressOf({ id }) }, label) : h("b", {}, "shared server"),
    h("span.quiet", {}, ` ${tool}`),
  ];
}

/** @param {ProcessGroup} group */
function running(group) {
  return entry(
    group.id ?? `server ${group.processes[0]?.pid}`,
    title(group),
    names(group.processes),
    h("span", {}, `${memory(group.memory_bytes)} · ${Math.round(group.cpu_percent)}% CPU`),
  );
}

/** @returns {View} */
export function sessionsView() {
  /** @type {Resource<Sessions>} */
  const report = new Resource("sessions", 5000);
  const actions = new Actions("sessions", launchTimeout);
  const search = new Search();
  let showsProcesses = false;

  /**
   * @param {string} selector
   * @param {string} text
   * @param {string} action
   * @param {object} body
   * @param {string} success
   */
  const button = (selector, text, action, body, success) => {
    const click = () => actions.run(action, body, success).then(report.refresh);
    const disabled = actions.disabled || !live.list?.control;
    return h(selector, { type: "button", "data-key": text, disabled, click }, text);
  };

  /**
   * @param {StoredRow} row
   * @param {boolean} lost
   */
  const stored = (row, lost) => {
    const resume = { ids: [row.id], confirmed: row.removed };
    return entry(
      row.id,
      title(row),
      [
        middle(row.place),
        h("span", {}, `${age(row.since)} ago`),
        row.error && h("span.failed", {}, `Not resumed: ${literal(row.error)}`),
      ],
      h(
        "div.tools",
        {},
        lost && button("button.plain.small", "Leave stopped", "stop", { ids: [row.id] }, "Stopped."),
        button("button.small", row.removed ? "Restore and resume" : "Resume", "resume", resume, "Resumed."),
      ),
    );
  };

  /** @param {Sessions} value */
  const resumable = ({ lost, stopped }) => [
    list(
      "Lost",
      lost.map((row) => stored(row, true)),
      button("button.primary", "Resume all", "resume", { ids: lost.map((row) => row.id) }, "Resumed."),
    ),
    list(
      "Stopped",
      stopped.map((row) => stored(row, false)),
    ),
    !live.list?.control && lost.length + stopped.length > 0 && h("div.card", {}, controlAdvice()),
  ];

  /** @param {Sessions} value */
  const processes = ({ processes: { agents, servers, leftovers } }) => [
    list(
      "Left by ended agents",
      leftovers.map((p) => entry(String(p.pid), names([p]), `pid ${p.pid}`, memory(p.memory_bytes))),
      button("button.danger", "End these", "leftovers", { pids: leftovers.map((p) => p.pid) }, "Ended."),
    ),
    list("Running", [...agents, ...servers].filter((group) => group.processes.length > 0).map(running)) ||
      (leftovers.length === 0 && empty("No processes", "No agent with a process of its own is running.")),
  ];

  const sessions = () => {
    const above = search.isEmpty && report.value ? [...report.value.lost, ...report.value.stopped] : [];
    return [
      search.form(),
      search.isEmpty && report.show("the sessions", resumable),
      // The recent ones wait for those above them, which would push them down.
      (report.value || report.error || !search.isEmpty) && search.results(above.map((row) => row.id)),
    ];
  };

  /** @param {boolean} value */
  const choose = (value) => {
    showsProcesses = value;
    live.redraw();
  };
  /** @type {[boolean, string][]} */
  const options = [
    [false, "Sessions"],
    [true, "Processes"],
  ];
  return {
    render: () => [
      h(
        "section.report.sessions",
        { "data-key": "sessions", "aria-label": "Sessions", tabindex: -1 },
        choice("What to show", options, showsProcesses, choose),
        showsProcesses ? report.show("the processes", processes) : sessions(),
      ),
      actions.toast(),
    ],
    close() {
      report.close();
      search.close();
    },
  };
}
