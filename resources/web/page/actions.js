// Runs the actions on one agent, one at a time, and remembers how the last one went.

import { explain, post, Refusal } from "./api.js";
import { h } from "./dom.js";
import { isLive, live } from "./live.js";

export { draftBox, drafts } from "./drafts.js";

/** What an action that worked says is shown for this many milliseconds. */
const successShownFor = 8000;

/** @param {string} verb */
export function actionOf(verb) {
  return live.list?.actions.find((action) => action.verb === verb);
}

export class Actions {
  busy = false;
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
   * @returns {Promise<boolean>} whether it worked
   */
  async run(action, body, success) {
    if (this.disabled) return false;
    this.busy = true;
    this.#outcome = { text: "Sending…", failed: false };
    live.redraw();
    try {
      const { note } = await post(`${this.path}/${action}`, body, this.timeout);
      this.#outcome = { text: note ?? success, failed: false, until: Date.now() + successShownFor * (note ? 3 : 1) };
    } catch (error) {
      const doubt = error instanceof Refusal ? "" : " The action may or may not have arrived.";
      this.#outcome = { text: explain(error) + doubt, failed: true };
    }
    this.busy = false;
    live.redraw();
    return !this.#outcome.failed;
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
}
