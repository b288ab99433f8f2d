// Starts agents, resumes lost and stopped sessions, and shows what each agent runs.

/** @import {Child, ProcessGroup, Sessions, StopPlan, StoredRow, View} from "./types.d.ts" */

import { Actions, draftBox, drafts } from "./actions.js";
import { h } from "./dom.js";
import { age, baseName, count, literal } from "./format.js";
import { live } from "./live.js";
import { code } from "./parts.js";
import { Resource } from "./resource.js";

/** A setup, or several agents in turn, can take this many milliseconds. */
const launchTimeout = 900_000;
const promptKey = "new agent";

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
  return h("li.entry", { "data-key": key }, h("div", {}, h("p", {}, title), h("p.quiet", {}, detail)), end);
}

/** @param {ProcessGroup} group */
function running(group) {
  return entry(
    group.id ?? `server ${group.processes[0]?.pid}`,
    [group.label ?? "shared server", h("span.quiet", {}, ` ${group.tool}`)],
    names(group.processes),
    h("span", {}, `${memory(group.memory_bytes)} · ${Math.round(group.cpu_percent)}% CPU`),
  );
}

/** @returns {View} */
export function sessionsView() {
  /** @type {Resource<Sessions>} */
  const report = new Resource("sessions", 5000);
  const actions = new Actions("sessions", launchTimeout);

  /**
   * @param {string} text
   * @param {string} action
   * @param {object} body
   * @param {string} success
   */
  const button = (text, action, body, success) => {
    const click = () => actions.run(action, body, success).then(() => report.load());
    const disabled = actions.disabled || !live.list?.control;
    return h("button", { type: "button", "data-key": text, disabled, click }, text);
  };

  /** @param {Event} event */
  const start = async (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    const body = { ...Object.fromEntries(new FormData(form)), prompt: drafts.get(promptKey) ?? "" };
    if (!(await actions.run("new", body, "Started."))) return;
    drafts.delete(promptKey);
    live.redraw();
    form.reset();
    report.load();
  };

  /** @param {Sessions} value */
  const starter = ({ repos, tools }) => {
    const repoOptions = repos.map((repo) => h("option", { value: repo, "data-key": repo }, baseName(repo)));
    const toolOptions = tools.map((tool) => h("option", { "data-key": tool }, tool));
    if (repos.length === 0) return h("p.quiet", {}, "A repository is offered once an agent has worked in it.");
    return h(
      "form.compose",
      { submit: start },
      h(
        "div.naming",
        {},
        h("input", { name: "name", placeholder: "Name and branch", "aria-label": "Its name", required: true }),
        h("select", { name: "repo", "data-key": "repo", "aria-label": "Repository" }, repoOptions),
        h("select", { name: "tool", "data-key": "tool", "aria-label": "Tool" }, toolOptions),
      ),
      draftBox(promptKey, "Its first prompt"),
      h(
        "div.verdicts",
        {},
        h("button", { type: "submit", disabled: actions.disabled || !live.list?.control }, "Start"),
      ),
    );
  };

  /**
   * @param {StoredRow} row
   * @param {boolean} lost
   */
  const stored = (row, lost) =>
    entry(
      row.id,
      [row.label, h("span.quiet", {}, ` ${row.tool}`)],
      [`${row.place} · ${age(row.since)} ago`, row.error && ` · not resumed: ${literal(row.error)}`],
      h(
        "div.tools",
        {},
        lost && button("Leave stopped", "stop", { ids: [row.id] }, "Stopped."),
        row.removed
          ? button("Make its worktree and resume", "resume", { ids: [row.id], confirmed: true }, "Resumed.")
          : button("Resume", "resume", { ids: [row.id] }, "Resumed."),
      ),
    );

  /**
   * @param {string} title
   * @param {Child[]} items
   * @param {Child} [after]
   */
  const card = (title, items, after) =>
    items.length > 0 && h("div.card", { "data-key": title }, h("h2", {}, title), h("ul", {}, items), after);

  /** @param {Sessions} value */
  const draw = (value) => {
    const { agents, servers, leftovers } = value.processes;
    return [
      card(
        "Lost",
        value.lost.map((row) => stored(row, true)),
        button("Resume all", "resume", { ids: value.lost.map((row) => row.id) }, "Resumed."),
      ),
      h("div.card", { "data-key": "new" }, h("h2", {}, "New agent"), starter(value)),
      card(
        "Stopped",
        value.stopped.map((row) => stored(row, false)),
      ),
      card("Running", [...agents, ...servers].map(running)),
      card(
        "Left by ended agents",
        leftovers.map((p) => entry(String(p.pid), names([p]), `pid ${p.pid}`, memory(p.memory_bytes))),
        button("End these", "leftovers", { pids: leftovers.map((p) => p.pid) }, "Ended."),
      ),
    ];
  };

  const off = () =>
    h("p.quiet", { "data-key": "off" }, "To start, resume or stop from here, turn on ", code("[control]"), ".");
  return {
    render: () =>
      h(
        "section.report",
        { "data-key": "sessions" },
        live.list && !live.list.control && off(),
        actions.outcome(),
        report.show("the sessions", draw),
      ),
    close: () => report.close(),
  };
}

/** @param {number} lost */
export function lostNotice(lost) {
  const text = `${count(lost, "session")} ${lost === 1 ? "is" : "are"} lost`;
  return lost > 0 && h("p.lost", {}, h("a", { href: "#/sessions" }, text));
}

/**
 * Shows what a stop would end, and asks. It asks again for an agent that is in a turn.
 * @param {Actions} actions
 * @param {() => void} close
 * @returns {View}
 */
export function stopView(actions, close) {
  /** @type {Resource<StopPlan>} */
  const plan = new Resource(`${actions.path}/stop`, 2000);
  let warned = false;
  const stop = async () => {
    if (plan.value?.in_turn && !warned) warned = true;
    else if (await actions.perform("stop", { confirmed: warned })) close();
    live.redraw();
  };
  /** @param {StopPlan} value */
  const draw = (value) => [
    h("p", {}, `This ends ${value.processes || "its turn"}. A draft that was not sent is lost.`),
    warned && h("p.problem", { role: "alert" }, "It is in the middle of a turn."),
    h(
      "div.tools",
      {},
      h("button", { type: "button", disabled: actions.disabled, click: stop }, warned ? "Stop it anyway" : "Stop it"),
      h("button", { type: "button", "data-key": "keep", click: close }, "Keep it"),
    ),
  ];
  return {
    render: () => h("div.card", { "data-key": "stop" }, plan.show("its processes", draw)),
    close: () => plan.close(),
  };
}
