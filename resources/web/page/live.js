// Follows the server's list of agents, and knows whether that list is current.

/** @import {List} from "./types.d.ts" */

import { Refusal, request } from "./api.js";

/** The server sends something every five seconds. */
const staleAfter = 12_000;

export const live = {
  /** @type {List | undefined} */
  list: undefined,
  /** @type {"connecting" | "live" | "stale" | "locked"} */
  link: "connecting",
  /** When the server was last heard from, by our own clock. */
  heardAt: 0,
  /** How far the server's clock is ahead of ours. */
  offset: 0,
  /** @type {Set<() => void>} Called when the list has changed. */
  listeners: new Set(),
  /** Draws the page. */
  redraw: () => {},
};

/** The time by the server's clock. */
export function now() {
  return Date.now() + live.offset;
}

/** Timers stop while a phone sleeps, so this looks at the clock as well. */
export function isLive() {
  return live.link === "live" && Date.now() - live.heardAt < staleAfter;
}

let connection = new AbortController();
let failures = 0;

/** Opens the stream, in place of any that is open, and opens it again whenever it ends. */
export async function connect() {
  connection.abort();
  const own = new AbortController();
  connection = own;
  try {
    await follow(own.signal);
  } catch (error) {
    if (own.signal.aborted) return;
    if (error instanceof Refusal && error.status === 401) live.link = "locked";
  }
  if (live.link === "locked") live.list = undefined;
  else live.link = "stale";
  live.redraw();
  setTimeout(() => own.signal.aborted || live.link === "locked" || connect(), Math.min(250 * 2 ** failures++, 5000));
}

/** @param {AbortSignal} signal */
async function follow(signal) {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(), staleAfter);
  let timer = watch();
  const response = await request("stream", { signal: AbortSignal.any([signal, silence.signal]) });
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    clearTimeout(timer);
    timer = watch();
    const lines = (partial + chunk.value).split("\n");
    partial = lines.pop() ?? "";
    for (const line of lines) receive(JSON.parse(line));
  }
}

/** @param {{now: number, list: List | null}} message */
function receive(message) {
  live.heardAt = Date.now();
  live.offset = message.now - live.heardAt;
  if (!message.list) return;
  failures = 0;
  live.list = message.list;
  live.link = "live";
  for (const listener of live.listeners) listener();
  live.redraw();
}

/** Catches up at once after a sleep or a change of network. */
export function resume() {
  if (document.hidden || live.link === "locked" || live.link === "connecting" || isLive()) return;
  live.link = "stale";
  live.redraw();
  connect();
}
