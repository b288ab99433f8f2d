// Starts the page, picks the screen for its address, and draws the frame around that.

/** @import {Child, View} from "./types.d.ts" */

import { agentView } from "./agent.js";
import { takeToken } from "./api.js";
import { dayView } from "./day.js";
import { h, listen, render } from "./dom.js";
import { clock } from "./format.js";
import { inbox } from "./inbox.js";
import { onKey } from "./keys.js";
import { connect, isLive, live, resume, stopRelaying } from "./live.js";
import { code, empty } from "./parts.js";
import { searchView } from "./search.js";
import { sessionsView } from "./sessions.js";
import { updateTab } from "./tab.js";
import { usageView } from "./usage.js";
import { worktreesView } from "./worktrees.js";

/** @type {Map<string, {title: string, open: () => View}>} */
const reports = new Map([
  ["#/search", { title: "Search", open: searchView }],
  ["#/sessions", { title: "Sessions", open: sessionsView }],
  ["#/day", { title: "Day", open: dayView }],
  ["#/usage", { title: "Usage", open: usageView }],
  ["#/worktrees", { title: "Worktrees", open: worktreesView }],
]);

const root = /** @type {HTMLElement} */ (document.getElementById("app"));
/** @type {View | undefined} */
let view;
/** Why the last pairing link was not taken. */
let linkProblem = "";
let checkingLink = false;

/** The address without its query, which is the screen's own. */
const path = () => location.hash.split("?")[0] ?? "";

/** @param {string} link */
async function pair(link) {
  checkingLink = true;
  linkProblem = await takeToken(link);
  checkingLink = false;
  if (!linkProblem) {
    live.link = "connecting";
    connect();
  }
  draw();
}

function route() {
  linkProblem = "";
  if (location.hash.startsWith("#token=")) {
    pair(location.hash);
    history.replaceState(null, "", "#/"); // the token leaves the address bar and the browser's history
  }
  view?.close();
  const [, id, host] = /^#\/agent\/([0-9a-f]+)(\/.+)?$/.exec(location.hash) ?? [];
  view = id ? agentView(location.hash, id, host !== undefined) : reports.get(path())?.open();
  draw();
}

function pairing() {
  /** @param {Event} event */
  const submit = (event) => {
    pair(String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("link")));
  };
  return h(
    "section.report",
    {},
    empty(
      "This device is not paired",
      "Run ",
      code("reconciler web --pair"),
      " and scan its code, or paste its link here.",
    ),
    h(
      "form.naming",
      { submit },
      h("input", { name: "link", type: "password", "aria-label": "The pairing link", autocomplete: "off" }),
      h("button", { type: "submit" }, "Pair"),
    ),
    linkProblem && h("p.problem", { role: "alert" }, linkProblem),
  );
}

/** @returns {Child} */
function content() {
  if (live.link === "locked" && !checkingLink) return pairing();
  if (reports.has(path())) return view?.render();
  if (!live.list) {
    return live.link === "stale"
      ? empty(
          "The server cannot be reached",
          "Check that ",
          code("reconciler web"),
          " or the service is running. This page keeps trying.",
        )
      : h("p.empty", {}, "Connecting…");
  }
  return [inbox(live.list), view?.render()];
}

/** @param {number} needed */
function frame(needed) {
  const report = reports.get(path());
  const stale = live.link !== "locked" && live.link !== "connecting" && !isLive();
  const since = live.heardAt ? ` since ${clock(live.heardAt)}` : "";
  /**
   * @param {string} href
   * @param {boolean} current
   * @param {Child} text
   */
  const link = (href, current, text) => h("a", { href, "aria-current": current && "page" }, text);
  updateTab(needed, stale);
  return [
    h(
      "header",
      { "data-stale": stale },
      h("h1", {}, "reconciler"),
      h(
        "nav",
        { "aria-label": "Screens" },
        link("#/", !report, ["Inbox", needed > 0 && h("span.count", {}, String(needed))]),
        [...reports].map(([href, screen]) => link(href, screen === report, screen.title)),
      ),
      h("p.link", { role: "status" }, stale ? `Stale${since}. Reconnecting…` : isLive() && "Live"),
    ),
    linkProblem && isLive() && h("p.problem", { role: "alert" }, `${linkProblem} This device is still paired.`),
    h(
      "main",
      { "data-stale": stale, "data-split": view !== undefined && !report && live.list !== undefined },
      content(),
    ),
  ];
}

function draw() {
  render(root, frame(live.list?.pending ?? 0));
}

live.redraw = draw;
listen(root);
addEventListener("hashchange", route);
addEventListener("keydown", onKey);
addEventListener("online", resume);
addEventListener("pagehide", stopRelaying);
document.addEventListener("visibilitychange", resume);
// Ages move with the clock.
setInterval(() => document.hidden || draw(), 1000);
connect();
route();
