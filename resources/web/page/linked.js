// Finds the agent that an address means. The address has a whole id, or any word that selects an agent in a command.

/** @import {Linked, Row, View} from "./types.d.ts" */

import { agentView } from "./agent.js";
import { h } from "./dom.js";
import { drafts } from "./drafts.js";
import { live } from "./live.js";
import { addressOf, empty, gone } from "./parts.js";
import { Resource } from "./resource.js";

/**
 * Some agents get another id when their first session begins, or a new one.
 * @param {Row} before
 * @param {Row[]} rowsThen the list in which it was last seen. One process can have several sessions at once.
 * @param {Row[]} rows
 */
function successor(before, rowsThen, rows) {
  if (!before.pid || before.parent || before.remote) return undefined;
  const inProcess = rows.filter((row) => row.pid === before.pid && row.tool === before.tool && !row.remote);
  return inProcess.find((row) => !row.parent && !rowsThen.some(({ id }) => id === row.id));
}

/**
 * @param {string} address
 * @returns {View}
 */
export function linkedView(address) {
  const word = address.slice("#/agent/".length);
  /** @type {Row | undefined} Its row as it was last listed. */
  let last;
  /** @type {Row[]} */
  let rowsThen = [];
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
      rowsThen = rows;
      return listed;
    }
    // A word is encoded again, since a label may hold a slash.
    stored ??= new Resource(`agents/${word.replaceAll("/", "%2F")}`, 5000, 30_000);
    const found = stored.missing ? undefined : stored.value?.row;
    const moved = found && found.id !== word ? found : last && successor(last, rowsThen, rows);
    if (moved) moveTo(moved);
    const ended = last && { ...last, ...gone, state: "gone", since: undefined, unseen: false, actions: [], doing: "" };
    return listed ?? (found?.id === word ? found : ended);
  };

  // It may have been resumed under another id, or marked as seen.
  let listedIDs = "";
  const onList = () => {
    const before = listedIDs;
    listedIDs = String(live.list?.rows.map((row) => row.id).sort());
    if (listedIDs !== before) stored?.load();
  };
  live.listeners.add(onList);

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
      live.listeners.delete(onList);
      stored?.close();
      view?.close();
    },
  };
}
