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
  const response = await fetch(`/api/${path}`, { ...options, headers: { Authorization: `Bearer ${bearer}` } });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  throw new Refusal(response.status, body.error);
}

/**
 * @param {string} path
 * @param {object} body
 * @param {number} timeout milliseconds
 * @returns {Promise<{note?: string, id?: string}>}
 */
export async function post(path, body, timeout = 30_000) {
  const response = await request(path, {
    method: "POST",
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(timeout),
  });
  return response.json();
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
