// Follows the server's list of agents, and knows whether that list is current.

/** @import {List} from "./types.d.ts" */

import { Refusal, request } from "./api.js";

/** The server sends something every five seconds. */
const staleAfter = 12_000;
/** After a sleep, the stream is trusted only if it has missed no message. */
const missedAfter = 6000;
/** A tab that passes on no message for this long has been frozen or killed. */
const relayTimeout = 7000;

/** @typedef {{now: number, stale_since: number, list: List | null}} Message */

export const live = {
  /** @type {List | undefined} */
  list: undefined,
  /** @type {"connecting" | "live" | "stale" | "locked"} */
  link: "connecting",
  /** When the server was last heard from, by our own clock. */
  heardAt: 0,
  /** When the list was read, by the server's clock, if the server's next pass is late. Otherwise 0. */
  stuckSince: 0,
  /** How far the server's clock is ahead of ours. */
  offset: 0,
  /** @type {Set<() => void>} Called when the list has changed. */
  listeners: new Set(),
  /** @type {Set<() => void>} Called when the link is back, after a sleep or a failure. */
  reconnected: new Set(),
  /** Draws the page. */
  redraw: () => {},
};

/** The time by the server's clock. */
export function now() {
  return Date.now() + live.offset;
}

/** Timers stop while a phone sleeps, so this looks at the clock as well. */
export function isLive() {
  return live.link === "live" && Date.now() - live.heardAt < staleAfter && !live.stuckSince;
}

/**
 * A phone that wakes may be handed the messages that came while it slept.
 * @param {Message} message
 */
function isDelayed(message) {
  return now() - message.now > staleAfter;
}

let connection = new AbortController();
let failures = 0;

// A browser opens only six connections to a server, and each push opens another tab. So the tab that
// connected last keeps its stream and passes the messages on, and the other tabs close theirs.
const tabs = new BroadcastChannel("stream");
/** When the stream that this tab hears, its own or another tab's, was opened. */
let openedAt = 0;
let relayTimer = 0;

tabs.onmessage = (/** @type {MessageEvent<{openedAt: number, message?: Message}>} */ { data }) => {
  const concernsThisTab = data.message ? data.openedAt >= openedAt : data.openedAt === openedAt;
  if (!concernsThisTab || live.link !== "live" || (data.message && isDelayed(data.message))) return;
  connection.abort();
  openedAt = data.openedAt;
  clearTimeout(relayTimer);
  relayTimer = setTimeout(connect, data.message ? relayTimeout : 0);
  if (data.message) receive(data.message);
};

/** Tells the other tabs to connect, if they hear this tab's stream. */
export function stopRelaying() {
  if (!connection.signal.aborted) tabs.postMessage({ openedAt });
}

/** Opens the stream, in place of any that is open, and opens it again whenever it ends. */
export async function connect() {
  connection.abort();
  const own = new AbortController();
  connection = own;
  clearTimeout(relayTimer);
  openedAt = Date.now() + Math.random(); // tabs that connect together must differ
  try {
    await follow(own.signal);
  } catch (error) {
    if (own.signal.aborted) return;
    if (error instanceof Refusal && error.status === 401) live.link = "locked";
  }
  stopRelaying();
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
  let first = true;
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    clearTimeout(timer);
    timer = watch();
    const lines = (partial + chunk.value).split("\n");
    partial = lines.pop() ?? "";
    for (const message of lines.map((line) => JSON.parse(line))) {
      if (!first && isDelayed(message)) return reader.cancel();
      first = false;
      receive(message);
      tabs.postMessage({ openedAt, message });
    }
  }
}

/** @param {Message} message */
function receive(message) {
  const wasLost = live.link !== "connecting" && !isLive();
  live.heardAt = Date.now();
  live.offset = message.now - live.heardAt;
  live.stuckSince = message.stale_since;
  if (!message.list) return;
  failures = 0;
  live.list = message.list;
  live.link = "live";
  for (const listener of [...live.listeners, ...(wasLost ? live.reconnected : [])]) listener();
  live.redraw();
}

/** Catches up at once after a sleep or a change of network, and takes the stream over from a tab that may freeze. */
export function resume() {
  if (document.hidden || live.link === "locked" || live.link === "connecting") return;
  const missed = live.link === "stale" || Date.now() - live.heardAt > missedAfter;
  if (!missed && !connection.signal.aborted) return;
  if (missed) live.link = "stale";
  live.redraw();
  connect();
}
