// The bottom of an agent's page: its prompt box, or how to resume it. It keeps its place whatever appears above it.

/** @import {Actions} from "./actions.js" */
/** @import {Child, Peek, Row} from "./types.d.ts" */

import { actionOf } from "./actions.js";
import { h } from "./dom.js";
import { draftBox, drafts } from "./drafts.js";
import { live } from "./live.js";
import { dialog } from "./overlays.js";
import { controlAdvice, icon, reason } from "./parts.js";

/**
 * @typedef {object} Subject
 * @property {Row} row
 * @property {boolean} removed whether its folder is gone
 * @property {Peek | undefined} peek
 * @property {boolean} asks whether a request is shown
 * @property {Actions} actions
 * @property {Actions} resuming
 */

/** @param {Subject} subject */
export function composer(subject) {
  const { row } = subject;
  const ended = row.state === "gone";
  const control = live.list?.control;
  if (control && !ended) return h("div.dock", {}, promptForm(subject));
  return h(
    "div.dock",
    {},
    drafts.has(row.id) && draftBox(row.id, "Your prompt, which was not sent", 1),
    control ? resumeBar(subject) : readOnlyBar(ended),
  );
}

/**
 * @param {Subject} subject
 * @returns {Child}
 */
function promptForm({ row, peek, asks, actions }) {
  const can = (/** @type {string} */ verb) => !actions.disabled && peek?.can.includes(verb);
  const submit = async () => {
    const text = drafts.get(row.id) ?? "";
    if (!text.trim() || !can("send")) return;
    const sent = await actions.perform("send", { text });
    if (sent && drafts.get(row.id) === text) drafts.delete(row.id);
    live.redraw();
  };
  /** @param {string} verb */
  const named = (verb) => ({ "aria-label": actionOf(verb)?.title, title: actionOf(verb)?.title });
  const ready = can("send") && drafts.get(row.id)?.trim();
  const interrupt = () => actions.perform("interrupt", {});
  return [
    !asks && peek?.why_not && reason(peek.why_not),
    h(
      "form.composer",
      { submit },
      h(
        "button.square",
        { type: "button", ...named("interrupt"), disabled: !can("interrupt"), click: interrupt },
        icon("interrupt"),
      ),
      draftBox(row.id, "Send a prompt", 1),
      h(
        ready ? "button.square.primary" : "button.square",
        { type: "submit", "data-key": "send", ...named("send"), disabled: !ready },
        icon("send"),
      ),
    ),
  ];
}

/** @param {Subject} subject */
function resumeBar({ row, removed, resuming }) {
  const click = () => resuming.perform("resume", { confirmed: removed });
  const resumes = row.actions?.includes("resume");
  return h(
    "div.bar",
    {},
    h("p", {}, removed ? "It has ended, and its folder is gone." : "It has ended."),
    resumes &&
      h(
        "button.primary",
        { type: "button", disabled: resuming.disabled, click },
        removed ? "Restore and resume" : actionOf("resume")?.title,
      ),
  );
}

let advising = false;

/** @param {boolean} ended */
function readOnlyBar(ended) {
  /** @param {boolean} open */
  const advise = (open) => {
    advising = open;
    live.redraw();
  };
  return h(
    "div.bar",
    {},
    h("p", {}, ended ? "It has ended. Control is off." : "Control is off."),
    h("button", { type: "button", click: () => advise(true) }, "How to turn it on"),
    advising && dialog("Turn on control", () => advise(false), controlAdvice()),
  );
}

addEventListener("hashchange", () => {
  advising = false;
});
