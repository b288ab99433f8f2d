// What the user has typed and not yet sent. It is kept in this browser's storage, and never reaches the server.

/** @import {Attributes} from "./types.d.ts" */

import { fit, h } from "./dom.js";
import { live } from "./live.js";

/** A draft is stored under this and its key, as {"text": …, "at": milliseconds}. The number is the format's version. */
const prefix = "draft.1.";
const keptFor = 30 * 86400_000;

/** @type {Map<string, string>} Every draft, with any that did not fit in the storage. */
const texts = new Map();

/** @param {string} name */
function load(name) {
  if (!name.startsWith(prefix)) return;
  const key = name.slice(prefix.length);
  try {
    const { text, at } = JSON.parse(localStorage.getItem(name) ?? "{}");
    if (typeof text === "string" && Date.now() - at < keptFor) texts.set(key, text);
    else drafts.delete(key);
  } catch {
    drafts.delete(key);
  }
}

export const drafts = {
  /** @param {string} key */
  get: (key) => texts.get(key),
  /** @param {string} key */
  has: (key) => texts.has(key),
  /** @param {string} start */
  keys: (start) => [...texts.keys()].filter((key) => key.startsWith(start)),
  /**
   * @param {string} key
   * @param {string} text
   */
  set(key, text) {
    if (!text) return drafts.delete(key);
    texts.set(key, text);
    try {
      localStorage.setItem(prefix + key, JSON.stringify({ text, at: Date.now() }));
    } catch {
      // The storage is full. The draft lasts until the page is closed.
    }
  },
  /** @param {string} key */
  delete(key) {
    texts.delete(key);
    localStorage.removeItem(prefix + key);
  },
};

for (const name of Object.keys(localStorage)) load(name);
// Another tab has changed one.
addEventListener("storage", ({ key }) => load(key ?? ""));

/**
 * Stores what a box holds. Only a change to or from blank is drawn at once, so that typing is quick on any screen.
 * @param {string} key
 * @param {HTMLInputElement | HTMLTextAreaElement} box
 */
function store(key, box) {
  const wasBlank = !drafts.get(key)?.trim();
  drafts.set(key, box.value);
  if (box instanceof HTMLTextAreaElement) fit(box);
  if (wasBlank !== !box.value.trim()) live.redraw();
}

/**
 * A text box whose content is drafts.get(key). Ctrl-Enter submits its form.
 * @param {string} key
 * @param {string} label
 * @param {number} rows its least height
 */
export function draftBox(key, label, rows = 2) {
  const boxOf = (/** @type {Event} */ event) => /** @type {HTMLTextAreaElement} */ (event.target);
  const box = h("textarea", {
    "data-key": key,
    "data-draft": true,
    "data-rows": rows,
    rows,
    placeholder: label,
    "aria-label": label,
    mount: (event) => fit(boxOf(event)),
    input: (event) => store(key, boxOf(event)),
    keydown: (event) => {
      if (event instanceof KeyboardEvent && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
        boxOf(event).form?.requestSubmit();
      }
    },
  });
  return Object.assign(box, { value: drafts.get(key) ?? "" });
}

/**
 * A box of one line whose content is drafts.get(key).
 * @param {string} key
 * @param {Attributes} attributes
 */
export function draftLine(key, attributes) {
  const box = h("input", {
    "data-key": key,
    "data-draft": true,
    autocomplete: "off",
    autocapitalize: "none",
    input: (event) => store(key, /** @type {HTMLInputElement} */ (event.target)),
    ...attributes,
  });
  return Object.assign(box, { value: drafts.get(key) ?? "" });
}
