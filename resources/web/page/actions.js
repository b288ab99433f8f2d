// Runs the actions on one agent, one at a time, and remembers how the last one went.

import { explain, post, Refusal } from "./api.js";
import { h } from "./dom.js";
import { isLive, live } from "./live.js";

/** @param {string} verb */
export function actionOf(verb) {
  return live.list?.actions.find((action) => action.verb === verb);
}

export class Actions {
  busy = false;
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
      this.#outcome = { text: note ?? success, failed: false };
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
    return h("p.outcome", { role: "status", "data-failed": this.#outcome.failed }, this.#outcome.text);
  }
}

/** @type {Map<string, string>} Drafts outlive a screen. They are prose, so they are kept only in memory. */
export const drafts = new Map();

/**
 * A text box whose content is drafts.get(key).
 * @param {string} key
 * @param {string} label
 */
export function draftBox(key, label) {
  return h(
    "textarea",
    {
      "data-key": key,
      rows: 2,
      placeholder: label,
      "aria-label": label,
      input: (event) => {
        drafts.set(key, /** @type {HTMLTextAreaElement} */ (event.target).value);
        live.redraw();
      },
      keydown: (event) => {
        if (event instanceof KeyboardEvent && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
          /** @type {HTMLTextAreaElement} */ (event.target).form?.requestSubmit();
        }
      },
    },
    drafts.get(key),
  );
}
