// The dialog that starts an agent.

/** @import {Sessions} from "./types.d.ts" */

import { Actions, launchTimeout } from "./actions.js";
import { h } from "./dom.js";
import { draftBox, draftLine, drafts } from "./drafts.js";
import { baseName, literal } from "./format.js";
import { live } from "./live.js";
import { dialog } from "./overlays.js";
import { code, controlAdvice, icon } from "./parts.js";
import { Resource } from "./resource.js";

const actions = new Actions("sessions", launchTimeout);
/** @type {Resource<Sessions> | undefined} Set while the dialog is open. */
let choices;

function close() {
  choices?.close();
  choices = undefined;
  live.redraw();
}

addEventListener("hashchange", () => choices && close());

/** @param {boolean} primary */
export function newAgentButton(primary) {
  const click = () => {
    choices = new Resource("sessions", 60_000);
    live.redraw();
  };
  return h(primary ? "button.primary" : "button", { type: "button", click }, icon("plus"), " New agent");
}

/** @param {Event} event */
async function start(event) {
  const body = Object.fromEntries(new FormData(/** @type {HTMLFormElement} */ (event.target)));
  if (!(await actions.run("new", { ...body, prompt: drafts.get("new prompt") ?? "" }, ""))) return;
  drafts.delete("new name");
  drafts.delete("new prompt");
  // The user may have closed the dialog during a long setup, and be doing something else.
  if (choices) location.hash = `#/agent/${actions.started}`;
}

/**
 * A choice that is remembered for the next time.
 * @param {string} label
 * @param {string} name
 * @param {string[]} values
 * @param {(value: string) => string} textOf
 */
function select(label, name, values, textOf) {
  const key = `new ${name}`;
  const change = (/** @type {Event} */ event) => drafts.set(key, /** @type {HTMLSelectElement} */ (event.target).value);
  const options = values.map((value) =>
    h("option", { value, "data-key": value, selected: value === drafts.get(key) }, textOf(value)),
  );
  return h("label.field", {}, h("span", {}, label), h("select", { name, change }, options));
}

/** @param {Sessions} value */
function form({ repos, tools }) {
  if (repos.length === 0) {
    return h("p", {}, "A repository is offered once an agent has worked in it, or ", code("[[repo]]"), " names it.");
  }
  /** @param {string} repo */
  const repoName = (repo) => {
    const shared = repos.filter((other) => baseName(other) === baseName(repo)).length > 1;
    return shared ? literal(repo) : baseName(repo);
  };
  return h(
    "form.stack",
    { id: "new-agent", submit: start },
    h("label.field", {}, h("span", {}, "Name and branch"), draftLine("new name", { name: "name", required: true })),
    h(
      "div.fields",
      {},
      select("Repository", "repo", repos, repoName),
      select("Tool", "tool", tools, (tool) => tool),
    ),
    draftBox("new prompt", "Its first prompt", 4),
    actions.outcome(),
  );
}

export function newAgentDialog() {
  if (!choices) return undefined;
  if (!live.list?.control) return dialog("New agent", close, controlAdvice());
  const disabled = actions.disabled || !choices.value?.repos.length;
  const button = h("button.primary", { type: "submit", form: "new-agent", disabled }, "Start");
  return dialog("New agent", close, choices.show("the repositories", form), button);
}
