// OpenCode and Kilo give terminal plugins their own copy of Solid.
declare module "solid-js" {
  export function getOwner(): { context: Record<symbol, unknown> | null } | null;
}
