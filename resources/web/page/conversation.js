// A conversation, which opens at its end and loads what came before as its top comes near.

/** @import {Child, Log, Message, View} from "./types.d.ts" */

import { explain, request } from "./api.js";
import { h } from "./dom.js";
import { clock } from "./format.js";
import { live } from "./live.js";
import { markdown } from "./markdown.js";
import { code } from "./parts.js";
import { Resource } from "./resource.js";

/**
 * @param {Message} message
 * @param {string} tool
 */
function item(message, tool) {
  const key = { "data-key": message.id };
  if (message.mark === "compaction") return h("li.mark", key, "The conversation was compacted");
  if (message.mark === "interrupted") return h("li.mark", key, "Interrupted");
  if (message.role === "tool") {
    const name = [message.tool, message.mark === "subagent" && " (subagent)", message.failed && " (failed)"];
    return h("li.call", { ...key, title: message.text }, h("b", {}, name), " ", message.text);
  }
  const kind = message.mark === "error" ? "error" : message.role;
  return h(
    "li.said",
    { ...key, "data-kind": kind },
    h(
      "h3",
      {},
      { user: "You", error: "Error" }[kind] ?? tool,
      h("span.quiet", {}, message.time && ` ${clock(message.time)}`),
    ),
    h("div.markdown", {}, message.blocks ? markdown(message.blocks) : h("p", {}, message.text)),
  );
}

/**
 * @param {string} id
 * @returns {View}
 */
export function conversationView(id) {
  /** @type {Resource<Log>} */
  const end = new Resource(`sessions/${id}/log`, 2000, 30_000);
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
    if (!(target instanceof HTMLElement) || !target.matches(".conversation") || problem) return;
    // The box is laid out from its end, so scrollTop is 0 there and negative above.
    if (target.scrollHeight + target.scrollTop < 2 * target.clientHeight) loadEarlier();
  };
  document.addEventListener("scroll", onScroll, true);

  /**
   * @param {Log} log
   * @returns {Child}
   */
  const draw = (log) => {
    if (log !== taken) take(log);
    const failure = problem || log.problem;
    return [
      failure && h("p.problem", { role: "alert" }, failure),
      log.hidden && h("p.quiet", {}, "Text is hidden, because ", code("[privacy] show_text"), " is false."),
      messages.length === 0
        ? !failure && h("p.quiet", {}, "Nothing has been said yet.")
        : h(
            "div.conversation",
            { tabindex: 0, role: "group", "aria-label": "The conversation" },
            h(
              "ul",
              {},
              more &&
                h("li.mark", {}, h("button.small", { type: "button", click: loadEarlier }, "Show earlier messages")),
              messages.map((message) => item(message, log.tool)),
            ),
          ),
    ];
  };

  return {
    render: () => end.show("the conversation", draw),
    close() {
      document.removeEventListener("scroll", onScroll, true);
      end.close();
    },
  };
}
