// Keys for moving through the list. None of them acts on an agent.

import { closeMenu } from "./overlays.js";

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const target = event.target instanceof HTMLElement ? event.target : document.body;
  const inFilter = target.id === "filter";
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
  if (event.key === "Escape" && closeMenu()) return;
  if (target.matches("input, select, textarea") && !(inFilter && ["ArrowDown", "Enter"].includes(event.key))) return;
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("a.row")]);
  const at = rows.indexOf(target);
  const onRow = at >= 0;
  if (event.key === "/") document.getElementById("filter")?.focus();
  else if (event.key === "Escape" && location.hash.startsWith("#/agent/")) location.hash = "#/";
  else if (event.key === "j" || inFilter || (onRow && event.key === "ArrowDown")) rows[at + 1]?.focus();
  else if (event.key === "k" || (onRow && event.key === "ArrowUp")) rows[at - 1]?.focus();
  else return;
  event.preventDefault();
}
