// The dialog that shows the prompt about an agent's failed checks, to be sent or copied.

/** @import {Actions} from "./actions.js" */
/** @import {Peek, Row, View} from "./types.d.ts" */

import { h } from "./dom.js";
import { dialog } from "./overlays.js";
import { copyButton, literally } from "./parts.js";

/**
 * @param {Row} row
 * @param {() => Peek | undefined} peek
 * @param {Actions} actions
 * @param {() => void} close
 * @returns {View}
 */
export function checksView(row, peek, actions, close) {
  const text = row.pull?.prompt ?? "";
  const send = async () => {
    const sent = await actions.perform("send-checks", { text });
    if (sent) close();
  };
  return {
    render() {
      const can = peek()?.can.includes("send");
      return dialog(
        `Failed checks of ${row.label}`,
        close,
        h(
          "div.stack",
          {},
          literally("pre", "The prompt", text),
          peek() && !can && h("p.notice", {}, `It takes no prompt from here now. ${peek()?.why_not ?? ""}`),
          actions.outcome(),
        ),
        [
          copyButton("Copy", () => text),
          h("button.primary", { type: "button", disabled: actions.disabled || !can, click: send }, "Send it"),
        ],
      );
    },
    close() {},
  };
}
