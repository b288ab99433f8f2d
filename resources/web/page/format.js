// Turns values into words.

import { now } from "./live.js";

/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  if (whole < 60) return `${whole}s`;
  if (whole < 3600) return `${Math.floor(whole / 60)}m`;
  if (whole < 86400) return `${Math.floor(whole / 3600)}h${String(Math.floor(whole / 60) % 60).padStart(2, "0")}m`;
  return `${Math.floor(whole / 86400)}d${Math.floor(whole / 3600) % 24}h`;
}

/** @param {string | undefined} time */
export function age(time) {
  return time ? duration((now() - Date.parse(time)) / 1000) : "";
}

/**
 * The time of day, with the weekday if it is not within half a day of now.
 * @param {string | number} time
 */
export function clock(time) {
  const date = new Date(time);
  const far = Math.abs(date.getTime() - now()) > 12 * 3600_000;
  return date.toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", ...(far && { weekday: "short" }) });
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * Writes the characters that are invisible, or that reorder the text around them, as code points.
 * @param {string} text
 */
export function literal(text) {
  return text.replace(
    /[\p{Cc}\p{Bidi_Control}]/gu,
    (c) => `<U+${c.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`,
  );
}

/** @param {string | undefined} path */
export function baseName(path) {
  return literal(path?.split("/").at(-1) ?? "");
}
