// Talks to the server. The token is kept in localStorage, which no other port of this host can read.

let token = localStorage.getItem("token") ?? "";

/**
 * Takes the token from a pairing link, if the server accepts it. Otherwise it keeps the one it has.
 * @param {string} link
 * @returns {Promise<string>} Why the link was not taken, or "".
 */
export async function takeToken(link) {
  const found = /#token=([\w-]+)/.exec(link)?.[1];
  if (!found) return "That is not a pairing link. One ends in #token= and a code.";
  try {
    await request("paired", { signal: AbortSignal.timeout(30_000) }, found);
  } catch (error) {
    return error instanceof Refusal && error.status === 401 ? "That link is out of date, or wrong." : explain(error);
  }
  token = found;
  localStorage.setItem("token", token);
  return "";
}

/** An answer other than 200. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @param {string} bearer
 */
export async function request(path, options, bearer = token) {
  const headers = { ...options.headers, Authorization: `Bearer ${bearer}` };
  const response = await fetch(`/api/${path}`, { ...options, headers });
  if (response.ok) return response;
  // A proxy that has lost the server says so in its own way. The server may still have got the request.
  if (response.status > 501 && response.headers.get("Content-Type") !== "application/json")
    throw new Error(response.statusText);
  const body = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  throw new Refusal(response.status, body.error);
}

/**
 * Sends an action with a key, for which the server acts only once. The key of a prompt that got no reply
 * is kept, even over a reload, so that sending that prompt again cannot double it.
 * @param {string} path
 * @param {object} body
 * @param {number} timeout milliseconds
 * @returns {Promise<{note?: string, id?: string}>}
 */
export async function post(path, body, timeout = 30_000) {
  const name = `unanswered ${path}`;
  const earlier = localStorage.getItem(name);
  const key = earlier ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  if ("text" in body) localStorage.setItem(name, key);
  try {
    const response = await request(path, {
      method: "POST",
      headers: { "Idempotency-Key": key },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(timeout),
    });
    const result = await response.json();
    localStorage.removeItem(name);
    const repeated = earlier && response.headers.has("Idempotent-Replayed");
    return repeated ? { ...result, note: "It had arrived already, and was not sent again." } : result;
  } catch (error) {
    if (error instanceof Refusal) localStorage.removeItem(name);
    throw error;
  }
}

/**
 * An error as a sentence.
 * @param {unknown} error
 */
export function explain(error) {
  if (!(error instanceof Refusal)) return "The server cannot be reached.";
  // It may begin with a name, whose case matters.
  const text = error.message.replace(/^(the|this|that|its?|no|an?) /, (word) => word[0]?.toUpperCase() + word.slice(1));
  return /[.?]$/.test(text) ? text : `${text}.`;
}
