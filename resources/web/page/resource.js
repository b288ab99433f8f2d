// Loads one API path for a screen, keeps it current while the screen is open and visible, and says when it is not.

/** @import {Child} from "./types.d.ts" */

import { explain, Refusal, request } from "./api.js";
import { h } from "./dom.js";
import { clock } from "./format.js";
import { isLive, live } from "./live.js";

/** A value is old once its next load is this many milliseconds late. */
const lateAfter = 4000;

/** @template T */
export class Resource {
  /** @type {T | undefined} */
  value;
  error = "";
  /** The server says that there is no such thing, which is a state and not a failure. */
  missing = false;
  #loadedAt = 0;
  /** Something has happened since the value was read. */
  #outdated = false;
  #timer = 0;
  #loading = new AbortController();
  #closed = false;
  #onList = () => {};

  /**
   * @param {string} path
   * @param {number} every milliseconds between loads
   * @param {number} timeout milliseconds after which a load has failed. A first report can take minutes.
   */
  constructor(path, every, timeout = 300_000) {
    this.timeout = timeout;
    this.path = path;
    this.every = every;
    live.reconnected.add(this.refresh);
    this.load();
  }

  /** Whether the value is what the server would say now, as far as can be known. */
  get current() {
    const late = Date.now() - this.#loadedAt > this.every + lateAfter;
    return this.value !== undefined && !this.error && !this.#outdated && !late && isLive();
  }

  /** Loads it again, and counts the present value as old until then. */
  refresh = () => {
    this.#outdated = true;
    this.load();
  };

  /**
   * Refreshes it whenever an agent's state changes, as when a turn ends.
   * @param {string} id
   */
  follow(id) {
    const stateNow = () => {
      const row = live.list?.rows.find((row) => row.id === id && !row.remote);
      return `${row?.state} ${row?.since}`;
    };
    let state = stateNow();
    this.#onList = () => {
      if (state !== stateNow()) this.refresh();
      state = stateNow();
    };
    live.listeners.add(this.#onList);
    return this;
  }

  /** Loads it now. An earlier load is dropped, so that an old answer never replaces a newer one. */
  async load() {
    if (this.#closed) return;
    clearTimeout(this.#timer);
    this.#loading.abort();
    this.#loading = new AbortController();
    const signal = this.#loading.signal;
    try {
      // A request that was sent as the network changed may never end by itself.
      const bounded = AbortSignal.any([signal, AbortSignal.timeout(this.timeout)]);
      const value = await (await request(this.path, { signal: bounded })).json();
      if (signal.aborted) return;
      this.value = value;
      this.error = "";
      this.missing = false;
      this.#outdated = false;
      this.#loadedAt = Date.now();
    } catch (error) {
      if (signal.aborted) return;
      this.error = explain(error);
      this.missing = error instanceof Refusal && error.status === 404;
    }
    this.#schedule(this.error && !this.missing ? Math.min(this.every, 5000) : this.every);
    live.redraw();
  }

  /** @param {number} wait */
  #schedule(wait) {
    this.#timer = setTimeout(() => (document.hidden ? this.#schedule(500) : this.load()), wait);
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#loading.abort();
    live.reconnected.delete(this.refresh);
    live.listeners.delete(this.#onList);
  }

  /**
   * Draws the value, or says that it is loading, that it is old, or why it could not be loaded.
   * @param {string} what
   * @param {(value: T) => Child} draw
   * @returns {Child}
   */
  show(what, draw) {
    if (this.missing) return h("p.quiet", { "data-key": "missing" }, this.error);
    const old = this.value === undefined ? "" : ` What is shown is from before, at ${clock(this.#loadedAt)}.`;
    // Without a link, the page's header says that everything is old.
    const updating = this.value !== undefined && !this.current && !this.error && isLive();
    return [
      this.error &&
        h(
          "p.problem",
          { role: "alert" },
          `Could not load ${what}: ${this.error}${old} `,
          h("button.small", { type: "button", click: () => this.load() }, "Try again"),
        ),
      updating && h("p.updating", {}, h("span", {}, `From ${clock(this.#loadedAt)}. Updating…`)),
      this.value === undefined
        ? !this.error && h("p.quiet", { "data-key": "loading" }, `Loading ${what}…`)
        : draw(this.value),
    ];
  }
}
