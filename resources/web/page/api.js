// Talks to the server. The token is kept in localStorage, which no other port of this host can read.

let token = localStorage.getItem("token") ?? "";

/**
 * Takes the token from a pairing link, if the text is one.
 * @param {string} link
 */
export function takeToken(link) {
  const found = /#token=([\w-]+)/.exec(link)?.[1];
  if (found) {
    token = found;
    localStorage.setItem("token", token);
  }
  return found !== undefined;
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
 */
export async function request(path, options) {
  const response = await fetch(`/api/${path}`, { ...options, headers: { Authorization: `Bearer ${token}` } });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  throw new Refusal(response.status, body.error);
}

/**
 * @param {string} path
 * @param {object} body
 * @returns {Promise<{note?: string}>}
 */
export async function post(path, body) {
  const response = await request(path, {
    method: "POST",
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(30_000),
  });
  return response.json();
}

/** @param {unknown} error */
export function explain(error) {
  return error instanceof Refusal ? error.message : "The server cannot be reached.";
}
