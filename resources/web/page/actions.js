// Runs the actions on one agent, one at a time, and remembers how the last one went.

import { explain, post, Refusal } from "./api.js";
import { h } from "./dom.js";
import { isLive, live } from "./live.js";
import { icon } from "./parts.js";

/** A setup, or several agents in turn, can take this many milliseconds. */
export const launchTimeout = 900_000;
/** What an action that worked says is shown for this many milliseconds. */
const successShownFor = 5000;

/** @param {string} verb */
export function actionOf(verb) {
  return live.list?.actions.find((action) => action.verb === verb);
}

export class Actions {
  busy = false;
  /** Whether the last action may have arrived although it seemed to fail. */
  inDoubt = false;
  /** The agent that the last action started. */
  started = "";
  /** @type {{text: string, failed: boolean, until?: number}} */
  #outcome = { text: "", failed: false };

  /**
   * @param {string} path
   * @param {number} [timeout] milliseconds
   */
  constructor(path, timeout) {
    this.path = path;
    this.timeout = timeout;
  }

  get disabled() {
    return this.busy || !isLive();
  }

  /**
   * @param {string} action
   * @param {object} body
   * @param {string} success what to say if it works
   * @param {() => void} [onSuccess] is called before the page is drawn again
   * @returns {Promise<boolean>} whether it worked
   */
  async run(action, body, success, onSuccess) {
    if (this.disabled) return false;
    this.busy = true;
    this.inDoubt = false;
    this.#outcome = { text: "Working…", failed: false };
    live.redraw();
    try {
      const { note, id } = await post(`${this.path}/${action}`, body, this.timeout);
      this.started = id ?? "";
      onSuccess?.();
      this.#outcome = { text: note ?? success, failed: false, until: Date.now() + successShownFor * (note ? 4 : 1) };
    } catch (error) {
      // A proxy answers 5xx when it loses the server, which may have acted.
      this.inDoubt = !(error instanceof Refusal) || error.status >= 500;
      const doubt = this.inDoubt ? " The action may or may not have arrived." : "";
      this.#outcome = { text: explain(error) + doubt, failed: true };
    }
    const worked = !this.#outcome.failed;
    this.busy = false;
    live.redraw();
    return worked;
  }

  /**
   * Runs one of the actions in the server's table.
   * @param {string} verb
   * @param {object} body
   */
  perform(verb, body) {
    return this.run(verb, body, `${actionOf(verb)?.done}.`);
  }

  /**
   * @param {string} verb
   * @param {boolean} possible
   * @param {() => void} [click] if more is needed than to run it
   */
  button(verb, possible, click = () => this.perform(verb, {})) {
    const disabled = this.disabled || !possible;
    return h("button", { type: "button", "data-key": verb, disabled, click }, actionOf(verb)?.title);
  }

  /** Forgets how the last action went, which would seem to be about a request that came later. */
  clearOutcome() {
    this.#outcome = { text: "", failed: false };
  }

  outcome() {
    if (Date.now() > (this.#outcome.until ?? Infinity)) this.clearOutcome();
    return h("p.outcome", { role: "status", "data-failed": this.#outcome.failed }, this.#outcome.text);
  }

  /** The outcome, drawn over a screen so that nothing moves. A failure stays until it is tapped. */
  toast() {
    const dismiss = () => {
      this.clearOutcome();
      live.redraw();
    };
    return h(
      "div.toast",
      { "data-failed": this.#outcome.failed },
      this.outcome(),
      this.#outcome.failed &&
        h("button.plain.square", { type: "button", "aria-label": "Close the message", click: dismiss }, icon("close")),
    );
  }
}
