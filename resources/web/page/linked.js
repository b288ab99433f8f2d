// Finds the agent that an address means. The address has a whole id, or any word that selects an agent in a command.

/** @import {Linked, Row, View} from "./types.d.ts" */

import { agentView } from "./agent.js";
import { h } from "./dom.js";
import { drafts } from "./drafts.js";
import { live } from "./live.js";
import { addressOf, empty, gone } from "./parts.js";
import { Resource } from "./resource.js";

/**
 * An agent gets another id when its session begins, after /clear, and sometimes when it is resumed.
 * @param {Row} before
 * @param {Row[]} rows
 */
function successor(before, rows) {
  const inProcess = rows.filter((row) => row.pid === before.pid && row.tool === before.tool && !row.parent);
  const running = inProcess.filter((row) => !row.remote && row.state !== "gone");
  return before.pid && !before.parent && !before.remote && running.length === 1 ? running[0] : undefined;
}

/**
 * @param {string} address
 * @returns {View}
 */
export function linkedView(address) {
  const word = address.slice("#/agent/".length);
  /** @type {Row | undefined} Its row as it was last listed. */
  let last;
  /** @type {Resource<Linked> | undefined} Set while it is not listed. */
  let stored;
  /** @type {ReturnType<typeof agentView> | undefined} */
  let view;

  /** @param {Row} row */
  const moveTo = (row) => {
    const draft = drafts.get(word);
    if (draft && !drafts.has(row.id)) {
      drafts.set(row.id, draft);
      drafts.delete(word);
    }
    location.replace(addressOf(row));
  };

  /** @returns {Row | undefined} */
  const find = () => {
    const rows = live.list?.rows ?? [];
    const listed = rows.find((row) => addressOf(row) === address);
    if (listed && listed.state !== "gone") {
      stored?.close();
      stored = undefined;
      last = listed;
      return listed;
    }
    // A word is encoded again, since a label may hold a slash.
    stored ??= new Resource(`agents/${word.replaceAll("/", "%2F")}`, 5000, 30_000);
    const found = stored.missing ? undefined : stored.value?.row;
    const moved = found && found.id !== word ? found : last && !listed && successor(last, rows);
    if (moved) moveTo(moved);
    const ended = last && { ...last, ...gone, state: "gone", since: undefined, unseen: false, actions: [], doing: "" };
    return listed ?? (found?.id === word ? found : ended);
  };

  return {
    render() {
      const row = find();
      if (row) {
        view ??= agentView(row);
        return view.render(row, stored?.value?.removed ?? false);
      }
      return h(
        "section.agent-missing",
        { "aria-label": "The agent" },
        stored?.error ? empty("No agent to show", stored.error) : h("p.empty", {}, "Loading the agent…"),
      );
    },
    close() {
      stored?.close();
      view?.close();
    },
  };
}
