// Shortens paths without losing what tells them apart.

/**
 * Names each path by its last part, with as many folders above it as it takes to differ from the others.
 * @param {string[]} paths
 */
export function shortPaths(paths) {
  const tail = (/** @type {string} */ path, /** @type {number} */ parts) => path.split("/").slice(-parts).join("/");
  return paths.map((path) => {
    let parts = 1;
    let alike = paths.filter((other) => other !== path && other.endsWith(`/${tail(path, 1)}`));
    while (alike.length > 0) {
      parts++;
      alike = alike.filter((other) => tail(other, parts) === tail(path, parts));
    }
    return tail(path, parts);
  });
}
