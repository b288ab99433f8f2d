// Searches every session. What is sought stays out of the address, so the browser's history does not keep it.

/** @import {Child, SearchLine, Session, View} from "./types.d.ts" */

import { explain, request } from "./api.js";
import { conversationView } from "./conversation.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { live } from "./live.js";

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

/**
 * @param {Session} session
 * @param {() => void} open
 */
function result(session, open) {
  const date = new Date(session.updated_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const facts = [session.tool, session.place, date, session.running && "running", session.id.slice(0, 8)];
  return h(
    "li",
    { "data-key": session.id },
    h(
      "button.found",
      { type: "button", click: open, id: `found-${session.id}` },
      h("span", {}, h("b", {}, session.label), h("span.quiet", {}, ` ${facts.filter(Boolean).join(" · ")}`)),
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

/** @returns {View} */
export function searchView() {
  let typed = "";
  let searching = new AbortController();
  /** @type {SearchLine[]} */
  let lines = [];
  /** @type {{session: Session, view: View} | undefined} */
  let opened;

  const start = async () => {
    searching.abort();
    searching = new AbortController();
    const { signal } = searching;
    lines = [];
    try {
      for await (const added of linesOf(await request(`search?q=${encodeURIComponent(typed)}`, { signal }))) {
        if (signal.aborted) return;
        lines.push(...added);
        live.redraw();
      }
      if (!lines.at(-1)?.done) lines.push({ problem: "The search was cut off.", done: true });
    } catch (error) {
      if (signal.aborted) return;
      lines.push({ problem: explain(error), done: true });
    }
    live.redraw();
  };
  /** @param {Event} event */
  const submit = (event) => {
    typed = String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("q"));
    start();
    live.redraw();
  };
  /** @param {Session} [session] */
  const open = (session) => {
    const last = opened?.session.id;
    opened?.view.close();
    opened = session && { session, view: conversationView(session.id) };
    live.redraw();
    document.getElementById(session ? "results" : `found-${last}`)?.focus();
  };

  /** @returns {Child} */
  const results = () => {
    const sessions = lines.flatMap((line) => line.session ?? []);
    const last = lines.at(-1);
    const total = `${last?.more ? "The newest " : ""}${count(sessions.length, "session")}`;
    return [
      h(
        "form.search",
        { submit, role: "search" },
        h("input", {
          type: "search",
          name: "q",
          value: typed,
          placeholder: "Text, or file:auth.py",
          "aria-label": "Search every session",
          autocomplete: "off",
          autocapitalize: "none",
        }),
        h("button", { type: "submit" }, "Search"),
      ),
      h("p.quiet", { role: "status" }, last?.done ? total : "Searching…"),
      lines.map((line) => line.problem && h("p.problem", {}, line.problem)),
      h(
        "ul.results",
        {},
        sessions.map((session) => result(session, () => open(session))),
      ),
    ];
  };

  start();
  return {
    render: () =>
      h(
        "section.report",
        { "aria-label": "Search" },
        opened
          ? [
              h("button.small", { type: "button", id: "results", click: () => open() }, "‹ Results"),
              h("h2", {}, opened.session.label, h("span.quiet", {}, ` ${opened.session.place ?? ""}`)),
              opened.view.render(),
            ]
          : results(),
      ),
    close() {
      searching.abort();
      opened?.view.close();
    },
  };
}
