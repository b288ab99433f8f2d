// Loads one API path for a screen, and keeps it current while the screen is open and visible.

/** @import {Child} from "./types.d.ts" */

import { explain, request } from "./api.js";
import { h } from "./dom.js";
import { live } from "./live.js";

/** @template T */
export class Resource {
  /** @type {T | undefined} */
  value;
  error = "";
  #timer = 0;
  #loading = new AbortController();
  #closed = false;

  /**
   * @param {string} path
   * @param {number} every milliseconds between loads
   * @param {number} timeout milliseconds after which a load has failed. A first report can take minutes.
   */
  constructor(path, every, timeout = 300_000) {
    this.timeout = timeout;
    this.path = path;
    this.every = every;
    this.load();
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
      this.value = await (await request(this.path, { signal: bounded })).json();
      this.error = "";
    } catch (error) {
      if (signal.aborted) return;
      this.error = explain(error);
    }
    live.redraw();
    this.#schedule(this.error ? Math.min(this.every, 5000) : this.every);
  }

  /** @param {number} wait */
  #schedule(wait) {
    this.#timer = setTimeout(() => (document.hidden ? this.#schedule(500) : this.load()), wait);
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#loading.abort();
  }

  /**
   * Draws the value, or says that it is loading or why it could not be loaded.
   * @param {string} what
   * @param {(value: T) => Child} draw
   * @returns {Child}
   */
  show(what, draw) {
    const old = this.value === undefined ? "" : " What is shown is from before.";
    return [
      this.error &&
        h(
          "p.problem",
          { role: "alert" },
          `Could not load ${what}: ${this.error}${old} `,
          h("button.small", { type: "button", click: () => this.load() }, "Try again"),
        ),
      this.value === undefined
        ? !this.error && h("p.quiet", { "data-key": "loading" }, `Loading ${what}…`)
        : draw(this.value),
    ];
  }
}
