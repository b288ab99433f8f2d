// One agent: its name and actions at the top, a panel in the middle, and its request and prompt at the bottom.

/** @import {Child, Peek, Row, View} from "./types.d.ts" */

import { Actions, actionOf, launchTimeout } from "./actions.js";
import { changesView } from "./changes.js";
import { checksView } from "./checks.js";
import { composer } from "./composer.js";
import { conversationView } from "./conversation.js";
import { detailsView, facts, pullLink, screenView } from "./details.js";
import { nameView, stopView } from "./dialogs.js";
import { h } from "./dom.js";
import { age } from "./format.js";
import { land } from "./land.js";
import { live } from "./live.js";
import { menu } from "./overlays.js";
import { badge, icon, middle } from "./parts.js";
import { RequestCard } from "./request.js";
import { Resource } from "./resource.js";

/** After this long without an answer, a request is marked as out of date. */
const peekTimeout = 10_000;

/** These need [control]. */
const controlled = ["stop", "resume", "land"];
/** These are of no use once an agent has ended. */
const whileRunning = ["jump", "mute", "unmute"];

/**
 * @param {Row} first its row when it is opened
 * @returns {{render(row: Row, removed: boolean): Child, close(): void}}
 */
export function agentView(first) {
  const { id, remote } = first;
  let row = first;
  const actions = new Actions(`agents/${id}`);
  const resuming = new Actions(`agents/${id}`, launchTimeout);
  const card = new RequestCard(id, actions);
  /** @type {Resource<Peek> | undefined} */
  const peek = remote ? undefined : new Resource(`agents/${id}/peek`, 1000, peekTimeout).follow(id);

  /** @type {Record<string, () => View>} */
  const panels = {
    Conversation: () => conversationView(id, () => ({ row, reply: peek?.value?.reply })),
    Changes: () => changesView(id),
    Screen: () => screenView(id),
    Details: () => detailsView(id, () => ({ row, title: peek?.value?.title })),
  };
  // The history keeps the choice through a reload and Back.
  let chosen = history.state?.panel in panels ? String(history.state.panel) : "Conversation";
  let panel = remote ? undefined : panels[chosen]?.();
  /** @param {string} name */
  const choosePanel = (name) => {
    panel?.close();
    chosen = name;
    panel = panels[name]?.();
    history.replaceState({ panel: name }, "");
    live.redraw();
  };

  /** @type {View | undefined} */
  let opened;
  const closeDialog = () => {
    opened?.close();
    opened = undefined;
    live.redraw();
  };
  /** @type {Record<string, () => View>} The actions that ask before they act. */
  const dialogs = {
    name: () => nameView(row, actions, closeDialog),
    "send-checks": () => checksView(row, () => peek?.value, actions, closeDialog),
    stop: () => stopView(row, actions, closeDialog),
  };
  /** @param {string} verb */
  const begin = (verb) => {
    actions.clearOutcome();
    opened = dialogs[verb]?.();
    if (verb === "land") land(row);
    else if (!opened) actions.perform(verb, {});
    live.redraw();
  };

  const head = () => {
    const ended = row.state === "gone";
    const offered = (row.actions ?? []).filter(
      (verb) => (live.list?.control || !controlled.includes(verb)) && !(ended && whileRunning.includes(verb)),
    );
    const landsHere = chosen === "Changes" && offered.includes("land");
    const elsewhere = ["seen", "resume", landsHere && "land"];
    const items = offered.filter((verb) => !elsewhere.includes(verb));
    const seen = { type: "button", "aria-label": actionOf("seen")?.title, disabled: actions.disabled };
    return h(
      "div.agent-head",
      {},
      h(
        "div",
        {},
        h("h2", {}, row.label),
        h("p", {}, badge(row), h("span.age", {}, age(row.since)), middle(row.place ?? "")),
        row.pull && h("p.pull", {}, pullLink(row.pull)),
      ),
      offered.includes("seen") && h("button.square.finished", { ...seen, click: () => begin("seen") }, icon("check")),
      landsHere && actions.button("land", true, () => begin("land")),
      items.length > 0 &&
        menu(
          "More actions",
          items.map((verb) => actions.button(verb, true, () => begin(verb))),
        ),
    );
  };

  const tabs = () => {
    /** @type {Record<string, boolean>} */
    const lacks = { Changes: !row.worktree?.path, Screen: row.state === "gone" };
    return h(
      "div.tabs",
      { role: "group", "aria-label": "What to show" },
      Object.keys(panels)
        .filter((name) => name === chosen || !lacks[name])
        .map((name) =>
          h(
            "button",
            {
              type: "button",
              "data-key": name,
              "aria-pressed": String(name === chosen),
              click: () => choosePanel(name),
            },
            name,
          ),
        ),
    );
  };

  /** @param {boolean} removed */
  const local = (removed) => {
    const request = peek?.value && card.render(row, peek.value, peek.current);
    const failed = peek?.error && !peek.missing && row.state !== "gone";
    return [
      tabs(),
      h(
        "div.stage",
        {},
        h("div.panel", { "data-key": chosen, tabindex: 0, role: "group", "aria-label": chosen }, panel?.render()),
        !opened && actions.toast(),
        resuming.toast(),
      ),
      failed &&
        h(
          "div.unread",
          {},
          peek.show("its request", () => undefined),
        ),
      request,
      composer({ row, removed, peek: peek?.value, asks: Boolean(request), actions, resuming }),
      opened?.render(),
    ];
  };

  /** Where the list is hidden, the focus would be lost with it. @param {Event} event */
  const takeFocus = ({ target }) => {
    if (target instanceof HTMLElement && matchMedia("(width < 1000px)").matches) target.focus();
  };

  return {
    render(latest, removed) {
      row = latest;
      if (peek) peek.every = row.state === "gone" ? 60_000 : 1000;
      return h(
        "section.agent",
        { "data-key": `${id} ${row.host}`, "aria-label": row.label, tabindex: -1, mount: takeFocus },
        head(),
        remote
          ? h("div.panel", {}, h("p.notice", {}, "It runs on another host, so it is read-only here."), facts(row))
          : local(removed),
      );
    },
    close() {
      peek?.close();
      opened?.close();
      panel?.close();
    },
  };
}
