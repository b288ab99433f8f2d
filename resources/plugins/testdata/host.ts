// Stands in for OpenCode, Kilo, MiMo, Pi or Amp. It loads the plugin that PLUGIN names, plays it the
// events on its input, one to a line, and answers each line when the reports have been delivered.

import childProcess from "node:child_process";
import { once } from "node:events";
import { syncBuiltinESMExports } from "node:module";
import { createInterface } from "node:readline";

interface Line {
  via: "factory" | "event" | "hook" | "module" | "exit";
  type: string;
  dir?: string;
  payload?: unknown;
  ctx?: { sessionId?: string; sessionName?: string; sessionFile?: string; isIdle?: boolean };
}
type Handler = (...values: unknown[]) => unknown;
type Hooks = Record<string, Handler | undefined>;
type Plugin = ((pi: unknown) => void) | { server(input: unknown): Promise<Hooks> };

const deliveries: Promise<unknown>[] = [];
const spawn = childProcess.spawn;
childProcess.spawn = ((...values: Parameters<typeof spawn>) => {
  const child = spawn(...values);
  deliveries.push(once(child, "exit").catch(() => {}));
  return child;
}) as typeof spawn;
syncBuiltinESMExports();

let imports = 0;
let plugin: Plugin | undefined;
const folders = new Map<string | undefined, Hooks>();
let handlers: Hooks = {};
let idle = true;

/** Amp's thread. Its state is played as the event `thread.state`. */
const thread = {
  state: {
    subscribe(listener: Handler): { unsubscribe(): void } {
      handlers["thread.state"] = listener;
      return { unsubscribe: () => delete handlers["thread.state"] };
    },
  },
};

async function load(dir: string | undefined): Promise<void> {
  plugin ??= (await import(`${process.env.PLUGIN}?${imports++}`)).default as Plugin;
  if (typeof plugin !== "function") {
    folders.set(dir, await plugin.server({ directory: dir }));
    return;
  }
  handlers = {};
  plugin({ on: (name: string, handler: Handler) => (handlers[name] = handler) });
}

async function play(line: Line): Promise<unknown> {
  if (line.via === "module") plugin = undefined;
  if (line.via === "module" || line.via === "exit") return;
  if (line.via === "factory") return load(line.dir);
  if (typeof plugin === "function") {
    idle = line.ctx?.isIdle ?? idle;
    const sessionManager = {
      getSessionId: () => line.ctx?.sessionId,
      getSessionName: () => line.ctx?.sessionName,
      getSessionFile: () => line.ctx?.sessionFile,
    };
    return handlers[line.type]?.(line.payload, { cwd: process.cwd(), isIdle: () => idle, sessionManager, thread });
  }
  const hooks = folders.get(line.dir);
  if (line.via === "hook") return hooks?.[line.type]?.(line.payload);
  return hooks?.event?.({ event: { type: line.type, properties: line.payload } });
}

const lastEvent = process.env.ON_SIGTERM;
if (lastEvent) {
  process.on("SIGTERM", async () => {
    await play({ via: "event", type: lastEvent, payload: { aborted: true } });
    await Promise.all(deliveries);
    process.exit(0);
  });
}

for await (const text of createInterface({ input: process.stdin })) {
  const line = JSON.parse(text) as Line;
  if (line.via === "exit") process.exit(0);
  const verdict = await play(line);
  if (verdict !== undefined) throw new Error(`${line.type} returned ${verdict}`);
  if (!process.env.HURRY) await Promise.all(deliveries.splice(0));
  console.log("ok");
}
