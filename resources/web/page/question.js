// One question of a request. What has been picked or typed is a draft.

/** @import {Question} from "./types.d.ts" */

import { h } from "./dom.js";
import { draftBox, drafts } from "./drafts.js";
import { live } from "./live.js";

/**
 * Typed words are sent in place of the choices, which are counted from 1.
 * @param {string} key
 * @returns {{text?: string, choices?: number[]}}
 */
export function replyTo(key) {
  const text = drafts.get(`${key} words`)?.trim();
  return text ? { text } : { choices: drafts.get(`${key} picks`)?.split(" ").map(Number) ?? [] };
}

/**
 * @param {Question} asked
 * @param {string} key
 * @param {boolean} locked it cannot be answered here, so no choice may look like its answer
 */
export function question(asked, key, locked) {
  const reply = replyTo(key);
  const picked = (!locked && reply.choices) || [];
  /** @param {number} number */
  const pick = (number) => {
    const others = asked.multiple ? picked.filter((other) => other !== number) : [];
    drafts.set(`${key} picks`, (picked.includes(number) ? others : [...others, number]).join(" "));
    live.redraw();
  };
  return h(
    "fieldset.question",
    { disabled: locked },
    h("legend", {}, asked.text, asked.multiple && h("span.quiet", {}, " Pick any.")),
    (asked.choices ?? []).map((text, n) =>
      h(
        "button.option",
        {
          type: "button",
          "aria-pressed": String(picked.includes(n + 1)),
          disabled: reply.text !== undefined,
          click: () => pick(n + 1),
        },
        h("span.sign", { "aria-hidden": "true" }, picked.includes(n + 1) ? "●" : "○"),
        h("span", {}, text, asked.notes?.[n] !== text && h("span.note", {}, asked.notes?.[n])),
      ),
    ),
    draftBox(`${key} words`, "Or answer in your own words", 1),
  );
}
