// Stands in for OpenCode 2's service or, without the argument `serve`, for one of its terminals. It plays
// the lines on its input to the plugin, and answers each line when the reports have been delivered.

import childProcess from "node:child_process";
import { EventEmitter, on, once } from "node:events";
import { syncBuiltinESMExports } from "node:module";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

interface Line {
  via: "factory" | "event" | "unload" | "show";
  type: string;
  dir?: string;
  payload: { sessionID: string; parentID?: string; form?: { sessionID: string } };
}

const deliveries: Promise<unknown>[] = [];
const spawn = childProcess.spawn;
childProcess.spawn = ((...values: Parameters<typeof spawn>) => {
  const child = spawn(...values);
  deliveries.push(once(child, "exit"));
  return child;
}) as typeof spawn;
syncBuiltinESMExports();

// The plugin's poll runs after each line instead of by the clock.
let poll = () => {};
globalThis.setInterval = ((work: () => void) => {
  poll = work;
  return { unref: () => undefined };
}) as unknown as typeof setInterval;

const bus = new EventEmitter();
const cleanups: (() => void)[] = [];
const parents = new Map<string, string | undefined>();
const running = new Set<string>();
const permissions = new Set<string>();
const forms = new Set<string>();
const location = { directory: process.cwd() };
let sessionID: string | undefined;

const service = {
  app: {},
  session: { get: async () => ({ location }) },
  event: {
    async *subscribe({ signal }: { signal: AbortSignal }) {
      for await (const [event] of on(bus, "event", { signal })) yield event;
    },
  },
};

const terminal = {
  ui: { router: { current: () => ({ type: sessionID ? "session" : "home", sessionID }) } },
  data: {
    listen: (listener: (message: unknown) => void) => bus.on("event", (details) => listener({ details })),
    location: { default: () => location, info: () => undefined },
    session: {
      get: () => ({ location }),
      root: (id: string) => parents.get(id) ?? id,
      family: (id: string) => [...parents.keys()].filter((member) => parents.get(member) === id),
      status: (id: string) => (running.has(id) ? "running" : "idle"),
      permission: { list: (id: string) => (permissions.has(id) ? [{}] : []) },
      form: { list: (id: string) => (forms.has(id) ? [{}] : []) },
    },
  },
};

function emit({ type, dir, payload: data }: Line): void {
  bus.emit("event", { type, data, location: type.startsWith("session.execution.") ? undefined : { directory: dir } });
  const id = data.form?.sessionID ?? data.sessionID;
  if (type === "session.created") parents.set(id, data.parentID);
  if (type.startsWith("session.execution.")) running[type.endsWith("started") ? "add" : "delete"](id);
  if (type.startsWith("permission.")) permissions[type.endsWith("asked") ? "add" : "delete"](id);
  if (type.startsWith("form.")) forms[type.endsWith("created") ? "add" : "delete"](id);
}

let copies = 0;
for await (const text of createInterface({ input: process.stdin })) {
  const line = JSON.parse(text) as Line;
  if (line.via === "factory") {
    const serves = process.argv.includes("serve");
    const plugin = await import(`${serves ? process.env.PLUGIN : process.env.TERMINAL_PLUGIN}?${copies++}`);
    cleanups.push(plugin.default.setup(serves ? service : terminal));
  }
  if (line.via === "unload") cleanups.shift()?.();
  if (line.via === "show") sessionID = line.payload.sessionID;
  if (line.via === "event") emit(line);
  await setTimeout(); // the plugin's own timer was set before this one
  poll();
  await Promise.all(deliveries.splice(0));
  console.log("ok");
}
