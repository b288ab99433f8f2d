// What the reports share: their choices, which are kept in the address, and their long lists.

/** @import {Child, Choices} from "./types.d.ts" */

import { h } from "./dom.js";
import { live } from "./live.js";
import { choice, code } from "./parts.js";
import { Resource } from "./resource.js";

/** How many choices have a button on a phone. The rest are in a menu. */
const phoneButtons = 3;

/** @type {Map<string, URLSearchParams>} Each report's latest choices, for a link that names none. */
const latest = new Map();

/**
 * A report whose period and grouping are in the address, so that Back and a reload keep them.
 * @template T
 */
export class Report {
  /** @type {Resource<Choices>} */
  #choices = new Resource("choices", 3600_000);

  /**
   * @param {string} path of the API
   * @param {Record<string, string>} defaults
   * @param {number} every milliseconds between loads
   * @param {() => void} changed is called after each choice
   */
  constructor(path, defaults, every, changed) {
    const given = new URLSearchParams(location.hash.split("?")[1] ?? latest.get(path));
    this.query = new URLSearchParams(Object.entries(defaults).map(([name, value]) => [name, given.get(name) ?? value]));
    this.path = path;
    this.every = every;
    this.changed = changed;
    /** @type {Resource<T>} */
    this.data = this.#load();
  }

  /** @returns {Resource<T>} */
  #load() {
    latest.set(this.path, this.query);
    history.replaceState(history.state, "", `${location.hash.split("?")[0]}?${this.query}`);
    return new Resource(`${this.path}?${this.query}`, this.every);
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  #choose(name, value) {
    this.query.set(name, value);
    this.data.close();
    this.data = this.#load();
    this.changed();
    live.redraw();
  }

  /**
   * @param {string} label
   * @param {string} name of the parameter that it sets
   * @param {keyof Choices} list
   */
  picker(label, name, list) {
    const options = this.#choices.value?.[list] ?? [];
    const chosen = this.query.get(name) ?? "";
    const rest = options.slice(phoneButtons);
    const inMenu = rest.find((option) => option.name === chosen);
    /** @param {Event} event */
    const input = (event) => this.#choose(name, /** @type {HTMLSelectElement} */ (event.target).value);
    return h(
      "div.picker",
      { "data-key": name },
      options.length > 0 && [
        choice(
          label,
          options.map((option) => [option.name, option.title]),
          chosen,
          (value) => this.#choose(name, value),
        ),
        // A new key makes a new menu, since a menu that was used no longer follows its attributes.
        h(
          "select",
          { "aria-label": `${label}: more`, "data-key": inMenu?.name ?? "", "data-chosen": Boolean(inMenu), input },
          !inMenu && h("option", { disabled: true, selected: true }, "More"),
          rest.map((option) => h("option", { value: option.name, selected: option === inMenu }, option.title)),
        ),
      ],
    );
  }

  close() {
    this.#choices.close();
    this.data.close();
  }
}

const firstRows = 25;

/** A list that shows its first rows, and a filter and a button for the rest. */
export class LongList {
  #filter = "";
  #limit = firstRows;

  /**
   * @template T
   * @param {string} what such as "rows"
   * @param {T[]} all
   * @param {(row: T) => (string | undefined)[]} wordsOf
   * @param {(rows: T[]) => Child} draw
   */
  show(what, all, wordsOf, draw) {
    const long = all.length > firstRows;
    const words = long ? this.#filter.toLowerCase().split(/\s+/) : [];
    const found = all.filter((row) => words.every((word) => wordsOf(row).join(" ").toLowerCase().includes(word)));
    /** @param {Event} event */
    const input = (event) => {
      this.#filter = /** @type {HTMLInputElement} */ (event.target).value;
      live.redraw();
    };
    const showMore = () => {
      this.#limit += 4 * firstRows;
      live.redraw();
    };
    const label = `Filter ${all.length} ${what}`;
    const left = found.length - this.#limit;
    return [
      long &&
        h("input.narrow", { type: "search", value: this.#filter, placeholder: label, "aria-label": label, input }),
      found.length > 0 ? draw(found.slice(0, this.#limit)) : h("p.quiet", {}, "Nothing matches."),
      left > 0 && h("button.more-rows", { type: "button", click: showMore }, `Show more (${left} left)`),
    ];
  }
}

/**
 * Figures with their names.
 * @param {string} selector
 * @param {Record<string, Child>} figures
 */
export function figures(selector, figures) {
  return h(
    selector,
    {},
    Object.entries(figures).map(([term, value]) => value && h("div", {}, h("dt", {}, term), h("dd", {}, value))),
  );
}

/**
 * A sentence of the server's, in which backticks mark a command.
 * @param {string} text
 */
export function sentence(text) {
  return text.split("`").map((part, i) => (i % 2 ? code(part) : part));
}

/** @param {string} command */
export function sameAs(command) {
  return h("p.footnote", { "data-key": "command" }, "In a terminal: ", code(command));
}
