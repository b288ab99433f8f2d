// A conversation, which opens at its end and loads what came before as its top comes near.

/** @import {Child, Log, Message, Row, View} from "./types.d.ts" */

import { explain, request } from "./api.js";
import { h } from "./dom.js";
import { clock } from "./format.js";
import { live } from "./live.js";
import { markdown } from "./markdown.js";
import { code, doing, empty, icon, middle } from "./parts.js";
import { Resource } from "./resource.js";

/** @param {Message} message */
const isCall = (message) => message.role === "tool" && (!message.mark || message.mark === "subagent");

/**
 * @param {Message} message
 * @param {Child} text
 */
function call(message, text) {
  const name = [message.tool, message.mark === "subagent" && " (subagent)"];
  return [h("b", {}, name), message.failed && h("span.failed", {}, " failed"), " ", text];
}

/**
 * A run of tool calls takes one line, with the last of them. It opens to show each in full.
 * @param {Message[]} run
 */
function calls(run) {
  const last = /** @type {Message} */ (run.at(-1));
  const failures = run.filter((message) => message.failed).length;
  const total = run.length > 1 && `${run.length} calls${failures > 0 ? `, ${failures} failed` : ""}`;
  return h(
    "li.calls",
    { "data-key": run[0]?.id },
    h(
      "details",
      {},
      h(
        "summary",
        {},
        icon("next"),
        total && h("span.total", {}, total),
        h("span.call", {}, call(last, middle(last.text))),
      ),
      h(
        "ul",
        {},
        run.map((message) => h("li.call", { "data-key": message.id }, call(message, message.text))),
      ),
    ),
  );
}

/**
 * @param {Message} message
 * @param {string} tool
 */
function said(message, tool) {
  const key = { "data-key": message.id };
  if (message.mark === "compaction") return h("li.mark", key, "The conversation was compacted");
  if (message.mark === "interrupted") return h("li.mark", key, "Interrupted");
  const kind = message.mark === "error" ? "error" : message.role;
  return h(
    "li.said",
    { ...key, "data-kind": kind },
    h("h3", {}, { user: "You", error: "Error" }[kind] ?? tool, message.time && ` · ${clock(message.time)}`),
    h("div.markdown", {}, message.blocks ? markdown(message.blocks) : h("p", {}, message.text)),
  );
}

/**
 * @param {Message[]} messages
 * @param {string} tool
 */
function items(messages, tool) {
  /** @type {(Message | Message[])[]} */
  const parts = [];
  for (const message of messages) {
    const last = parts.at(-1);
    if (!isCall(message)) parts.push(message);
    else if (Array.isArray(last)) last.push(message);
    else parts.push([message]);
  }
  return parts.map((part) => (Array.isArray(part) ? calls(part) : said(part, tool)));
}

/**
 * @param {string} id
 * @param {() => {row: Row, reply?: string}} about its row, and its last reply where no conversation can be read
 * @returns {View}
 */
export function conversationView(id, about) {
  /** @type {Resource<Log>} */
  const end = new Resource(`sessions/${id}/log`, 2000, 30_000).follow(id);
  /** @type {Log | undefined} The last answer that has been taken into messages. */
  let taken;
  /** @type {Message[]} */
  let messages = [];
  let more = false;
  let loading = false;
  let problem = "";

  /** @param {Log} log */
  const take = (log) => {
    const from = messages.findIndex((message) => message.id === log.messages[0]?.id);
    if (from < 0) more = log.more ?? false;
    messages = [...messages.slice(0, Math.max(from, 0)), ...log.messages];
    taken = log;
  };

  const loadEarlier = async () => {
    const before = messages[0]?.id;
    if (loading || !more || !before) return;
    loading = true;
    try {
      const path = `sessions/${id}/log?before=${encodeURIComponent(before)}`;
      /** @type {Log} */
      const log = await (await request(path, { signal: AbortSignal.timeout(30_000) })).json();
      if (messages[0]?.id === before) {
        messages = [...log.messages, ...messages];
        more = log.more ?? false;
      }
      problem = log.problem ?? "";
    } catch (error) {
      problem = explain(error);
    }
    loading = false;
    live.redraw();
  };

  /** @param {Event} event */
  const onScroll = ({ target }) => {
    if (!(target instanceof HTMLElement) || problem) return;
    // The box is laid out from its end, so scrollTop is 0 there and negative above.
    if (target.scrollHeight + target.scrollTop < 2 * target.clientHeight) loadEarlier();
  };

  /**
   * @param {Log} log
   * @returns {Child}
   */
  const draw = (log) => {
    if (log !== taken) take(log);
    const failure = problem || log.problem;
    const { row, reply } = about();
    const shown = messages.length > 0 || !reply ? messages : [{ id: "reply", role: "assistant", text: reply }];
    return [
      failure && h("p.problem", { role: "alert" }, failure),
      log.hidden && h("p.notice", {}, "Text is hidden, because ", code("[privacy] show_text"), " is false."),
      shown.length === 0
        ? !failure && empty("No conversation", end.error || "Nothing has been said yet.")
        : h(
            "div.conversation",
            { tabindex: 0, role: "group", "aria-label": "The conversation", scroll: onScroll },
            h(
              "ul",
              {},
              more &&
                h("li.mark", {}, h("button.small", { type: "button", click: loadEarlier }, "Show earlier messages")),
              items(shown, log.tool),
              row.state === "working" && h("li.busy.working", {}, `${row.sign} ${doing(row) || row.text}`),
            ),
          ),
    ];
  };

  return {
    render() {
      const { row } = about();
      // An ended session is looked up among all stored ones, and does not change.
      end.every = row.state === "gone" ? 60_000 : 2000;
      return end.missing ? draw({ tool: row.tool, messages }) : end.show("the conversation", draw);
    },
    close: () => end.close(),
  };
}
