// Turns values into words.

/** @import {Row, Status, Worktree} from "./types.d.ts" */

import { now } from "./live.js";

/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  if (whole < 60) return `${whole}s`;
  if (whole < 3600) return `${Math.floor(whole / 60)}m`;
  if (whole < 86400) return `${Math.floor(whole / 3600)}h ${Math.floor((whole % 3600) / 60)}m`;
  return `${Math.floor(whole / 86400)}d`;
}

/** @param {string | undefined} time */
export function age(time) {
  return time ? duration((now() - Date.parse(time)) / 1000) : "";
}

/**
 * The time of day, with the weekday if it is not within half a day of now.
 * @param {string | number} time
 */
export function clock(time) {
  const date = new Date(time);
  const far = Math.abs(date.getTime() - now()) > 12 * 3600_000;
  return date.toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", ...(far && { weekday: "short" }) });
}

/** @param {number | undefined} dollars */
export function money(dollars) {
  if (dollars === undefined) return "";
  return dollars > 0 && dollars < 0.005
    ? "<$0.01"
    : dollars.toLocaleString("en-US", { style: "currency", currency: "USD" });
}

/**
 * An agent's cost, with + if that leaves out a model that has no price.
 * @param {Row} row
 */
export function costOf({ usage }) {
  return money(usage?.cost_usd) + (usage?.cost_usd && usage.cost_partial ? "+" : "");
}

/** @param {number} number */
export function compact(number) {
  return number.toLocaleString("en-US", { notation: "compact", maximumFractionDigits: 1 });
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * Writes the characters that are invisible, or that reorder the text around them, as code points.
 * @param {string} text
 */
export function literal(text) {
  return text.replace(
    /[\p{Cc}\p{Bidi_Control}]/gu,
    (c) => `<U+${c.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`,
  );
}

/** @param {string | undefined} path */
export function baseName(path) {
  return literal(path?.split("/").at(-1) ?? "");
}

/** @param {{id: string, tool: string, name?: string, window_name?: string}} agent */
export function nameOf(agent) {
  return literal(agent.name ?? agent.window_name ?? `${agent.tool} ${agent.id.slice(0, 8)}`);
}

/** @param {{worktree?: Worktree, dir?: string}} agent */
export function placeOf({ worktree, dir }) {
  const repo = literal(worktree?.repo ?? "") || baseName(worktree?.path ?? dir);
  return [repo, literal(worktree?.branch ?? "")].filter(Boolean).join(" · ");
}

/**
 * A state's words, with a sign and a tone, so that no two states differ by colour alone.
 * @param {Status & Partial<Row>} agent
 * @returns {{text: string, sign: string, tone: string}}
 */
export function stateOf(agent) {
  if (agent.limited_until) return { text: `limited until ${clock(agent.limited_until)}`, sign: "◔", tone: "waiting" };
  if (agent.died) return { text: "died", sign: "✕", tone: "failed" };
  if (agent.last_turn === "failed") return { text: "failed", sign: "✕", tone: "failed" };
  if (agent.waiting_for === "dialog") return { text: "in a dialog", sign: "◇", tone: "rest" };
  if (agent.state === "needs_input") return { text: agent.waiting_for ?? "needs input", sign: "▲", tone: "waiting" };
  if (agent.state === "working") return { text: "working", sign: "●", tone: "working" };
  if (agent.last_turn === "completed" || agent.state === "done") {
    return { text: "finished", sign: "✓", tone: agent.unseen ? "finished" : "rest" };
  }
  return { text: agent.last_turn ?? agent.state, sign: agent.state === "idle" ? "○" : "◌", tone: "rest" };
}
