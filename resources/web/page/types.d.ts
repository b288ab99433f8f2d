// The page's own types. Those of the server's JSON are generated.

export type * from "./server.d.ts";

export type Child = Node | string | false | undefined | Child[];
export type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => void)>;

/** One screen. It is made when its address is opened, and closed when another one is. */
export type View = { render(): Child; close(): void };
