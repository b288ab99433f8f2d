// Starts the page, picks the screen for its address, and draws the frame around that.

/** @import {Child, View} from "./types.d.ts" */

import { dayView } from "./day.js";
import { h, listen, render } from "./dom.js";
import { clock } from "./format.js";
import { inbox } from "./inbox.js";
import { onKey } from "./keys.js";
import { jobs } from "./land.js";
import { linkedView } from "./linked.js";
import { connect, isLive, live, resume, stopRelaying } from "./live.js";
import { pair, pairing, pairingScreen } from "./pairing.js";
import { addressOf, code, empty, icon, middle } from "./parts.js";
import { sessionsView } from "./sessions.js";
import { updateTab } from "./tab.js";
import { usageView } from "./usage.js";
import { worktreesView } from "./worktrees.js";

/** @typedef {{address: string, title: string, open?: () => View}} Screen */

/** @type {Screen} */
const inboxScreen = { address: "#/", title: "Inbox" };
/** @type {Screen[]} */
const screens = [
  inboxScreen,
  { address: "#/sessions", title: "Sessions", open: sessionsView },
  { address: "#/worktrees", title: "Worktrees", open: worktreesView },
  { address: "#/day", title: "Day", open: dayView },
  { address: "#/usage", title: "Usage", open: usageView },
];

const root = /** @type {HTMLElement} */ (document.getElementById("app"));
let screen = inboxScreen;
/** @type {View | undefined} */
let view;
let showsAgent = false;
/** The screen from which an agent was opened, with its query. */
let back = inboxScreen;

/** @param {HashChangeEvent} [event] */
function route(event) {
  pairing.problem = "";
  if (location.hash.startsWith("#token=")) {
    pair(location.hash);
    history.replaceState(null, "", "#/"); // the token leaves the address bar and the browser's history
  }
  if (event && !showsAgent) back = { ...screen, address: screen.open ? new URL(event.oldURL).hash : "#/" };
  view?.close();
  const path = location.hash.split("?")[0] ?? ""; // the query is the screen's own
  showsAgent = path.startsWith("#/agent/");
  screen = screens.find(({ address }) => address === path) ?? inboxScreen;
  view = showsAgent ? linkedView(path) : screen.open?.();
  draw();
}

/** @returns {Child} */
function content() {
  if (live.link === "locked" && !pairing.checking) return pairingScreen();
  if (screen.open) return view?.render();
  if (live.list) return [inbox(live.list), view?.render()];
  if (live.link !== "stale") return h("p.empty", {}, "Connecting…");
  return empty(
    "The server cannot be reached",
    "Check that ",
    code("reconciler web"),
    " or the service is running. This page keeps trying.",
  );
}

/** A link to the next agent that needs the user or has a result. It is on every screen. */
function nextLink() {
  const pending = (live.list?.rows ?? []).filter((row) => row.tone === "waiting" || row.unseen);
  // It goes on from the open one, so that it leads through them all.
  const at = pending.findIndex((row) => addressOf(row) === location.hash);
  const others = [...pending.slice(at + 1), ...pending.slice(0, Math.max(at, 0))];
  const next = others.find((row) => row.tone === "waiting") ?? others[0];
  if (!next) return undefined;
  return h(
    `a.next.${next.tone}`,
    { href: addressOf(next) },
    h("span.hidden-label", {}, `Next, ${next.text}: `),
    h("span.sign", { "aria-hidden": "true" }, next.sign),
    middle(next.label ?? ""),
    others.length > 1 && h("span.rest-count", {}, `+${others.length - 1}`),
    icon("next"),
  );
}

function staleText() {
  const answers = live.stuckSince > 0 && live.link !== "stale";
  const at = live.stuckSince || live.heardAt;
  return `Stale${at ? ` since ${clock(at)}` : ""}. ${answers ? "Server is slow." : "Reconnecting…"}`;
}

/** @param {number} needed */
function navigation(needed) {
  return h(
    "nav",
    { "aria-label": "Screens" },
    screens.map((item) =>
      h(
        "a",
        { href: item.address, "aria-current": item === screen && "page" },
        icon(item.title.toLowerCase()),
        item.title,
        item === inboxScreen && needed > 0 && h("span.count", {}, String(needed)),
      ),
    ),
  );
}

function draw() {
  const needed = live.list?.pending ?? 0;
  const locked = live.link === "locked";
  const stale = !locked && (live.link !== "connecting" || live.stuckSince > 0) && !isLive();
  const split = showsAgent && live.list !== undefined;
  updateTab(needed, stale);
  render(root, [
    h(
      "header",
      { "data-stale": stale, "data-split": split },
      split && h("a.back", { href: back.address }, icon("back"), back.title),
      h("h1", {}, "reconciler"),
      !locked && navigation(needed),
      !stale && nextLink(),
      h("p.link", { role: "status" }, stale ? staleText() : isLive() && "Live"),
    ),
    pairing.problem && isLive() && h("p.problem", { role: "alert" }, `${pairing.problem} This device is still paired.`),
    !locked && jobs(),
    h("main", { "data-stale": stale, "data-split": split, tabindex: -1 }, content()),
  ]);
}

live.redraw = draw;
listen(root);
addEventListener("hashchange", route);
addEventListener("keydown", onKey);
addEventListener("online", resume);
addEventListener("pageshow", resume);
addEventListener("pagehide", stopRelaying);
document.addEventListener("visibilitychange", resume);
// Ages move with the clock.
setInterval(() => document.hidden || draw(), 1000);
connect();
route();
