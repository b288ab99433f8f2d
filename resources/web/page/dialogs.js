// The dialogs that name and stop an agent.

/** @import {Actions} from "./actions.js" */
/** @import {Row, StopPlan, View} from "./types.d.ts" */

import { h } from "./dom.js";
import { dialog } from "./overlays.js";
import { Resource } from "./resource.js";

/** A tap that comes this soon after a turn began was meant for an agent at rest. */
const armAfter = 2000;

/**
 * @param {Row} row
 * @param {Actions} actions
 * @param {() => void} close
 * @returns {View}
 */
export function nameView(row, actions, close) {
  /** @param {Event} event */
  const submit = async (event) => {
    const name = String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("name")).trim();
    if (await actions.perform("name", { name })) close();
  };
  const input = { name: "name", value: row.name, maxlength: 64, autocomplete: "off", autocapitalize: "none" };
  return {
    render: () =>
      dialog(
        `Name ${row.label}`,
        close,
        h(
          "form.stack",
          { id: "naming", submit },
          h("input", { ...input, "aria-label": "Its name", autofocus: true }),
          actions.outcome(),
        ),
        h("button.primary", { type: "submit", form: "naming", disabled: actions.disabled }, "Save"),
      ),
    close() {},
  };
}

/**
 * Shows what a stop would end, and asks. A turn that began after the plan was shown makes the server refuse.
 * @param {Row} row
 * @param {Actions} actions
 * @param {() => void} close
 * @returns {View}
 */
export function stopView(row, actions, close) {
  /** @type {Resource<StopPlan>} */
  const plan = new Resource(`${actions.path}/stop`, 2000);
  /** @param {StopPlan} value */
  const draw = (value) => [
    h("p", {}, `This ends ${value.processes || "its turn"}. What is typed in its terminal and not sent is lost.`),
    value.in_turn && h("p.problem", { role: "status" }, "It is in the middle of a turn."),
  ];
  let lastSeenAtRest = 0;
  return {
    render() {
      const confirmed = plan.value?.in_turn ?? false;
      if (plan.value && !confirmed) lastSeenAtRest = Date.now();
      const turnJustBegan = confirmed && Date.now() - lastSeenAtRest < armAfter;
      const stop = async () => {
        if (await actions.perform("stop", { confirmed })) close();
      };
      return dialog(
        `Stop ${row.label}?`,
        close,
        [plan.show("its processes", draw), actions.outcome()],
        [
          h("button", { type: "button", click: close }, "Keep it"),
          h(
            "button.primary.danger",
            { type: "button", disabled: actions.disabled || !plan.value || turnJustBegan, click: stop },
            confirmed ? "Stop it anyway" : "Stop it",
          ),
        ],
      );
    },
    close: () => plan.close(),
  };
}
