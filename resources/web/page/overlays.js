// What is drawn over a screen: a dialog, and a menu.

/** @import {Child} from "./types.d.ts" */

import { h } from "./dom.js";
import { live } from "./live.js";
import { icon } from "./parts.js";

/**
 * A modal dialog, which is a sheet on a phone. It is open for as long as it is drawn.
 * @param {string} title
 * @param {() => void} close must stop drawing it, and redraw
 * @param {Child} body
 * @param {Child} [buttons] stay in sight while the body scrolls
 */
export function dialog(title, close, body, buttons) {
  /** @param {Event} event */
  const dismiss = (event) => /** @type {HTMLElement} */ (event.target).closest("dialog")?.close();
  return h(
    "dialog",
    {
      "data-key": "dialog",
      "aria-label": title,
      mount: (event) => /** @type {HTMLDialogElement} */ (event.target).showModal(),
      // Only the backdrop is the dialog itself, since its children cover the rest.
      click: (event) => event.target instanceof HTMLDialogElement && dismiss(event),
      close: () => close(),
    },
    h(
      "div.dialog-head",
      {},
      h("h2", {}, title),
      h("button.plain.square", { type: "button", "aria-label": "Close", click: dismiss }, icon("close")),
    ),
    h("div.dialog-body.stack", { tabindex: 0 }, body),
    buttons && h("div.verdicts", {}, buttons),
  );
}

/** The label of the menu that is open. */
let openMenu = "";

/** @returns {boolean} whether one was open */
export function closeMenu() {
  if (!openMenu) return false;
  const focused = document.activeElement?.closest(".menu");
  openMenu = "";
  focused?.querySelector("button")?.focus();
  live.redraw();
  return true;
}

/**
 * A button that opens a list of other buttons.
 * @param {string} label
 * @param {Child} items
 */
export function menu(label, items) {
  const isOpen = openMenu === label;
  const toggle = () => {
    openMenu = isOpen ? "" : label;
    live.redraw();
  };
  return h(
    "div.menu",
    {},
    h(
      "button.plain.square",
      { type: "button", "aria-label": label, "aria-expanded": String(isOpen), click: toggle },
      icon("more"),
    ),
    isOpen && h("div.menu-items", { click: closeMenu }, items),
  );
}

addEventListener("pointerdown", ({ target }) => {
  if (target instanceof Element && !target.closest(".menu")) closeMenu();
});
addEventListener("hashchange", closeMenu);
