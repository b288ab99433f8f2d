// Pairs this device with the server, from a link.

import { takeToken } from "./api.js";
import { h } from "./dom.js";
import { connect, live } from "./live.js";
import { code, empty } from "./parts.js";

export const pairing = {
  /** Why the last link was not taken. */
  problem: "",
  checking: false,
};

/** @param {string} link */
export async function pair(link) {
  pairing.checking = true;
  pairing.problem = await takeToken(link);
  pairing.checking = false;
  if (!pairing.problem) {
    live.link = "connecting";
    connect();
  }
  live.redraw();
}

export function pairingScreen() {
  /** @param {Event} event */
  const submit = (event) => {
    pair(String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("link")));
  };
  const label = "The pairing link";
  return h(
    "section.pairing",
    {},
    empty(
      "This device is not paired",
      "Run ",
      code("reconciler web --pair"),
      " and scan its code, or paste its link here.",
    ),
    h(
      "form.naming",
      { submit },
      h("input", { name: "link", type: "password", placeholder: label, "aria-label": label, autocomplete: "off" }),
      h("button.primary", { type: "submit" }, "Pair"),
    ),
    pairing.problem && h("p.problem", { role: "alert" }, pairing.problem),
  );
}
