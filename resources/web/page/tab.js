// Puts the number of agents that need the user in the tab's title and icon.

let shown = "";

/**
 * @param {number} needed
 * @param {boolean} stale
 */
export function updateTab(needed, stale) {
  const title = `${needed > 0 ? `(${needed}) ` : ""}reconciler${stale ? " (stale)" : ""}`;
  if (title === shown) return;
  shown = title;
  document.title = title;
  document
    .getElementById("icon")
    ?.setAttribute("href", needed > 0 ? drawIcon(needed > 99 ? "99" : String(needed), stale) : "icon.png");
}

/**
 * @param {string} text
 * @param {boolean} stale
 */
function drawIcon(text, stale) {
  const canvas = Object.assign(document.createElement("canvas"), { width: 64, height: 64 });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.fillStyle = stale ? "#b9bec6" : "#f5b94a";
  pen.roundRect(0, 0, 64, 64, 14);
  pen.fill();
  Object.assign(pen, {
    fillStyle: "#15171a",
    font: "bold 46px system-ui, sans-serif",
    textAlign: "center",
    textBaseline: "middle",
  });
  pen.fillText(text, 32, 35, 56);
  return canvas.toDataURL();
}
