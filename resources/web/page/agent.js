// One agent: what it asks or said, what can be done to it, and its screen, changes and timeline.

/** @import {Child, Peek, Row, View} from "./types.d.ts" */

import { Actions, actionOf, draftBox, drafts } from "./actions.js";
import { changesView } from "./changes.js";
import { conversationView } from "./conversation.js";
import { h } from "./dom.js";
import { age, count, literal } from "./format.js";
import { live } from "./live.js";
import { addressOf, badge, choice, code, doing, empty, gauge, gone, literally } from "./parts.js";
import { RequestCard } from "./request.js";
import { Resource } from "./resource.js";
import { stopView } from "./sessions.js";
import { timelineView } from "./timeline.js";

/** After this long without an answer, a request or a screen is marked as out of date. */
const timeout = 10_000;

/**
 * @param {string} id
 * @returns {View}
 */
function screenView(id) {
  /** @type {Resource<{screen: string}>} */
  const screen = new Resource(`agents/${id}/screen`, 2000, timeout);
  return {
    render: () =>
      screen.show("the screen", ({ screen: text }) =>
        text
          ? literally("pre.screen", "The agent's screen", text)
          : h("p.quiet", {}, "Its terminal cannot be read from here."),
      ),
    close: () => screen.close(),
  };
}

const panels = { Changes: changesView, Conversation: conversationView, Screen: screenView, Timeline: timelineView };
/** @type {keyof typeof panels} */
let chosenPanel = "Changes";

/** @param {Row} row */
function facts(row) {
  const { usage, tasks } = row;
  /** @type {[string, Child][]} */
  const all = [
    ["Doing", doing(row)],
    ["Tool", [row.tool, usage?.model && ` · ${literal(usage.model)}`]],
    ["Host", row.remote && literal(row.host ?? "")],
    ["Terminal", literal(row.where ?? "")],
    ["Context", gauge(usage?.context_percent, "context used") ?? (row.context && `${row.context} tokens`)],
    ["Cost", row.cost],
    ["Tasks", tasks && `${tasks.done} of ${tasks.total}`],
    ["Running", row.subagents ? count(row.subagents, "subagent") : ""],
  ];
  return h(
    "dl.facts",
    {},
    all.map(([term, value]) => value && h("div", { "data-key": term }, h("dt", {}, term), h("dd", {}, value))),
  );
}

/**
 * @param {string} address
 * @param {string} id
 * @param {boolean} remote
 * @returns {View}
 */
export function agentView(address, id, remote) {
  const find = () => live.list?.rows.find((row) => addressOf(row) === address);
  const actions = new Actions(`agents/${id}`);
  const card = new RequestCard(actions);
  /** @type {Resource<Peek> | undefined} */
  const peek = remote ? undefined : new Resource(`agents/${id}/peek`, 1000, timeout);
  let panel = remote ? undefined : panels[chosenPanel](id);
  let last = find();
  let naming = false;
  /** @type {View | undefined} */
  let stopping;
  const changed = () => JSON.stringify(find()) !== JSON.stringify(last) && peek?.load();
  live.listeners.add(changed);

  /** @param {Event} event */
  const rename = async (event) => {
    const name = new FormData(/** @type {HTMLFormElement} */ (event.target)).get("name");
    naming = !(await actions.perform("name", { name: String(name).trim() }));
    live.redraw();
  };
  const toggleNaming = () => {
    naming = !naming;
    live.redraw();
    document.getElementById("name")?.focus();
  };
  const toggleStopping = () => {
    stopping?.close();
    stopping = stopping ? undefined : stopView(actions, toggleStopping);
    live.redraw();
  };

  /** @param {string} verb */
  const allowed = (verb) => live.list?.control || (verb !== "stop" && verb !== "resume");
  /** @type {Record<string, () => void>} */
  const openers = { name: toggleNaming, stop: toggleStopping };

  /** @param {Event} event */
  const send = async (event) => {
    const text = drafts.get(id) ?? "";
    if (text.trim() && (await actions.perform("send", { text })) && drafts.get(id) === text) {
      drafts.delete(id);
      live.redraw();
      /** @type {HTMLFormElement} */ (event.target).reset();
    }
  };
  /** @param {keyof typeof panels} name */
  const choosePanel = (name) => {
    panel?.close();
    chosenPanel = name;
    panel = panels[name](id);
    live.redraw();
  };

  /** @param {Peek} value */
  const conversation = (value) => [
    value.reply && h("div.reply", {}, h("h3", {}, "Last reply"), literally("pre.prose", "The last reply", value.reply)),
    value.hidden &&
      h("p.quiet", { "data-key": "hidden" }, "Text is hidden, because ", code("[privacy] show_text"), " is false."),
    live.list?.control && !value.request && value.why_not && h("p.quiet", { "data-key": "why" }, value.why_not),
    live.list?.control
      ? (value.can.length > 0 || drafts.has(id)) &&
        h(
          "form.compose",
          { submit: send },
          draftBox(id, "Send a prompt"),
          h(
            "div.verdicts",
            {},
            actions.button("interrupt", value.can.includes("interrupt")),
            h(
              "button",
              { type: "submit", disabled: actions.disabled || !value.can.includes("send") || !drafts.get(id)?.trim() },
              actionOf("send")?.title,
            ),
          ),
        )
      : h(
          "p.quiet",
          { "data-key": "off" },
          "To answer from here, set ",
          code("enabled = true"),
          " under ",
          code("[control]"),
          " in the config, run ",
          code("reconciler once"),
          ", and restart the agent.",
        ),
  ];

  /**
   * @param {Row} row
   * @param {boolean} listed
   */
  const local = (row, listed) => [
    // The request comes first, under a heading of fixed height, so that nothing above it can move it.
    peek?.value && card.render(peek.value, listed && !peek.error, row.tone === "waiting"),
    actions.outcome(),
    listed
      ? peek?.show("its request or reply", conversation)
      : drafts.get(id) && h("form.compose", {}, draftBox(id, "Your prompt, which was not sent")),
    facts(row),
    h(
      "div.tools",
      {},
      row.actions?.filter(allowed).map((verb) => actions.button(verb, listed, openers[verb])),
    ),
    listed && stopping?.render(),
    naming &&
      h(
        "form.naming",
        { submit: rename },
        h("input", {
          id: "name",
          name: "name",
          value: row.name,
          maxlength: 64,
          "aria-label": "Its name",
          autocomplete: "off",
        }),
        h("button", { type: "submit", disabled: actions.disabled }, "Save"),
      ),
    choice(
      "Details",
      /** @type {(keyof typeof panels)[]} */ (Object.keys(panels)).map((name) => [name, name]),
      chosenPanel,
      choosePanel,
    ),
    h("div.panel", { "data-key": chosenPanel }, panel?.render()),
  ];

  return {
    render() {
      const listed = find();
      last = listed ?? last;
      const back = h("a.back", { href: "#/" }, "‹ Inbox");
      if (!last)
        return h(
          "section.agent",
          {},
          back,
          empty("This agent is not listed", "It has ended, or it is on another machine. Choose one from the inbox."),
        );
      return h(
        "section.agent",
        { "data-key": address, "aria-label": last.label },
        back,
        h(
          "div.agent-head",
          {},
          h("h2", {}, last.label, h("span.quiet", {}, peek?.value?.title && ` ${peek.value.title}`)),
          h("p", {}, badge(listed ?? gone), h("span.quiet", {}, ` ${age(listed?.since)} · ${last.place ?? ""}`)),
        ),
        remote
          ? [facts(last), h("p.quiet", {}, "It runs on another host, so it is read-only here.")]
          : local(last, listed !== undefined),
      );
    },
    close() {
      live.listeners.delete(changed);
      peek?.close();
      stopping?.close();
      panel?.close();
    },
  };
}
