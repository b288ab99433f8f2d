// Searches every session. What is sought stays out of the address, so the browser's history does not keep it.

/** @import {Child, SearchLine, Session} from "./types.d.ts" */

import { explain, request } from "./api.js";
import { h } from "./dom.js";
import { clock, count } from "./format.js";
import { live } from "./live.js";
import { addressOf, middle } from "./parts.js";

/**
 * @param {Response} response
 * @returns {AsyncGenerator<SearchLine[]>} The lines that have come since the last ones.
 */
async function* linesOf(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop() ?? "";
    yield lines.map((line) => JSON.parse(line));
  }
}

/** @param {Session} session */
function result(session) {
  const date = new Date(session.updated_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return h(
    "li",
    { "data-key": session.id },
    h(
      "a.found",
      { href: addressOf(session) },
      h(
        "span",
        {},
        h("b", {}, session.label),
        h("span.quiet", {}, ` ${session.tool} `),
        session.running && h("span.tag.working", {}, "running"),
      ),
      h("span.about", {}, middle(session.place ?? ""), h("span", {}, date)),
      session.matches?.map((match) =>
        h(
          "span.match",
          {},
          h("span.quiet", {}, `${match.speaker}: `),
          match.before,
          match.sought && h("mark", {}, match.sought),
          match.after,
        ),
      ),
    ),
  );
}

/** What was last sought, so that it is still there after a look at a result. */
let sought = "";

/** The search box, and the sessions that it has found. With nothing sought, those are the newest. */
export class Search {
  #searching = new AbortController();
  /** @type {SearchLine[]} */
  #lines = [];
  #startedAt = 0;

  constructor() {
    live.reconnected.add(this.#start);
    this.#start();
  }

  get isEmpty() {
    return sought === "";
  }

  #start = async () => {
    this.#searching.abort();
    this.#searching = new AbortController();
    const { signal } = this.#searching;
    /** @type {SearchLine[]} */
    const lines = [];
    this.#lines = lines;
    this.#startedAt = Date.now();
    try {
      for await (const added of linesOf(await request(`search?q=${encodeURIComponent(sought)}`, { signal }))) {
        lines.push(...added);
        live.redraw();
      }
      if (!lines.at(-1)?.done) lines.push({ problem: "The search was cut off.", done: true });
    } catch (error) {
      lines.push({ problem: explain(error), done: true });
    }
    live.redraw();
  };

  /** @param {string} text */
  #seek(text) {
    sought = text.trim();
    this.#start();
    live.redraw();
  }

  form() {
    const textOf = (/** @type {Event} */ event) => /** @type {HTMLInputElement} */ (event.target).value;
    return h(
      "form.search",
      {
        role: "search",
        submit: (event) => this.#seek(String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("q"))),
      },
      h("input", {
        type: "search",
        name: "q",
        value: sought,
        placeholder: "Text, or file:auth.py",
        "aria-label": "Search every session",
        autocomplete: "off",
        autocapitalize: "none",
        input: (event) => textOf(event) === "" && this.#seek(""),
      }),
      h("button", { type: "submit" }, "Search"),
    );
  }

  /**
   * @param {string[]} shownAbove the ids to leave out
   * @returns {Child}
   */
  results(shownAbove) {
    const found = this.#lines.flatMap((line) => line.session ?? []).filter(({ id }) => !shownAbove.includes(id));
    const last = this.#lines.at(-1);
    const total = `${last?.more ? "The newest " : ""}${count(found.length, "session")}, as of ${clock(this.#startedAt)}`;
    return h(
      "div.card",
      { "data-key": "results" },
      h(
        "div.bar",
        {},
        h("h2", {}, this.isEmpty ? "Recent" : "Results"),
        h("p.quiet", { role: "status" }, last?.done ? total : "Searching…"),
      ),
      this.#lines.map((line) => line.problem && h("p.problem", {}, line.problem)),
      h("ul.entries", {}, found.map(result)),
    );
  }

  close() {
    live.reconnected.delete(this.#start);
    this.#searching.abort();
  }
}
