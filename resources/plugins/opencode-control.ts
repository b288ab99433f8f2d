// @reconciler-version 1
// Lets `reconciler answer`, `send` and `interrupt` reach this OpenCode 1 or Kilo.
// reconciler rewrites this file. To remove it, set `enabled = false` under [control] in its config.

import { parseArgs } from "node:util";
import { confirm, startBridge } from "./reconciler-control/bridge.ts";
import type { Decision, OpenRequest, Order, Result } from "./reconciler-control/protocol.ts";

const tool = "__RECONCILER_TOOL__";

type Route = (call: { url: string; body?: object }) => Promise<{ data?: unknown; response: { status: number } }>;
/** The plugin's client lacks methods for several routes, so all go through its HTTP client. */
type Client = { _client: { get: Route; post: Route } };

interface Pending {
  id: string;
  sessionID: string;
  permission?: string;
  patterns?: string[];
  metadata?: Record<string, unknown>;
  questions?: unknown[];
}

interface Session {
  id: string;
  parentID?: string;
  title?: string;
}

interface Message {
  info: { role: string; agent?: string; model?: { variant?: string }; variant?: string; time: { created: number } };
  parts: { type: string; text?: string; synthetic?: boolean }[];
}

/** The host loads this module once, and calls `server` for each folder that it opens. */
const clients = new Map<string, Client>();
let started = false;

class Host {
  readonly client: Client;

  constructor(client: Client) {
    this.client = client;
  }

  async get<T>(url: string): Promise<T> {
    const { data, response } = await this.client._client.get({ url });
    if (response.status >= 300) throw new Error(`GET ${url} gave status ${response.status}`);
    return data as T;
  }

  async post<T>(url: string, body: object = {}): Promise<T> {
    const { data, response } = await this.client._client.post({ url, body });
    if (response.status === 404 && /^\/(permission|question)\//.test(url)) throw new Error("stale");
    if (response.status >= 300) throw new Error(`POST ${url} gave status ${response.status}`);
    return data as T;
  }

  async isWithin(id: string | undefined, root: string): Promise<boolean> {
    if (id === undefined || id === root) return id === root;
    return await this.isWithin((await this.get<Session>(`/session/${id}`)).parentID, root);
  }

  /** The sessions at work, among a session and its subagents. */
  async busy(root: string): Promise<string[]> {
    const busy: string[] = [];
    for (const [id, { type }] of Object.entries(await this.get<Record<string, { type: string }>>("/session/status"))) {
      if (type !== "idle" && (await this.isWithin(id, root))) busy.push(id);
    }
    return busy;
  }

  /** A request stays listed after its turn is aborted, though nothing waits for it. */
  async pending(root: string): Promise<Pending[]> {
    const busy = await this.busy(root);
    const lists = await Promise.all([this.get<Pending[]>("/permission"), this.get<Pending[]>("/question")]);
    return lists.flat().filter((request) => busy.includes(request.sessionID));
  }

  async lastMessage(session: string, role: string): Promise<Message | undefined> {
    const find = async (query: string): Promise<Message | undefined> =>
      (await this.get<Message[]>(`/session/${session}/message${query}`)).findLast((m) => m.info.role === role);
    return (await find("?limit=4")) ?? (await find(""));
  }
}

function describe(request: Pending): OpenRequest {
  const { id, questions, permission = "", patterns, metadata } = request;
  if (questions) return { id, kind: "question", tool: "question", input: { questions } };
  // A command's patterns only repeat its parts.
  const input = typeof metadata?.command === "string" && permission === "bash" ? metadata : { patterns, ...metadata };
  return { id, kind: "permission", tool: permission, input };
}

async function look(host: Host, session: string): Promise<Result> {
  const requests = (await host.pending(session)).map(describe);
  const { title } = await host.get<Session>(`/session/${session}`);
  const parts = (await host.lastMessage(session, "assistant"))?.parts ?? [];
  const reply = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n\n");
  return { requests, reply, title: title?.startsWith("New session - ") ? undefined : title };
}

/** The host answers 404 to all but the first answer. */
async function answer(host: Host, request: Pending, decision: Decision): Promise<void> {
  if (!request.questions) {
    // With no message, a rejection would also end the turn.
    const message = decision.message ?? "The user denied this request.";
    await host.post(
      `/permission/${request.id}/reply`,
      decision.approve ? { reply: "once" } : { reply: "reject", message },
    );
  } else if (decision.approve) {
    await host.post(`/question/${request.id}/reply`, { answers: decision.answers });
  } else {
    await host.post(`/question/${request.id}/reject`);
  }
}

/** The host runs a prompt that names no agent as Build, so the last prompt's settings are repeated. */
async function send(host: Host, order: Order & { op: "send" }): Promise<Result> {
  const { session, agent } = order.session
    ? { session: order.session, agent: undefined }
    : await firstSession(host, order);
  if ((await host.pending(session)).length > 0) return { error: "request-open" };
  const last = (await host.lastMessage(session, "user"))?.info;
  const began = Date.now();
  await host.post(`/session/${session}/prompt_async`, {
    agent: last?.agent ?? agent,
    model: last?.model,
    variant: last?.variant ?? last?.model?.variant,
    parts: [{ type: "text", text: order.text }],
  });
  const since = async (role: string): Promise<boolean> =>
    ((await host.lastMessage(session, role))?.info.time.created ?? 0) >= began;
  return await confirm(
    order,
    async () => (await since("user")) && ((await host.busy(session)).length > 0 || (await since("assistant"))),
  );
}

/**
 * No event names a session before its first prompt, so this follows the command line. It does not use
 * the input box, which would submit the user's draft too.
 */
async function firstSession(host: Host, order: Order): Promise<{ session: string; agent: unknown }> {
  const options = {
    continue: { type: "boolean", short: "c" },
    session: { type: "string", short: "s" },
    agent: { type: "string" },
  } as const;
  const { values } = parseArgs({ args: order.args ?? [], options, strict: false });
  let session = values.session;
  if (values.continue) session ??= (await host.get<Session[]>("/session?roots=true&limit=1"))[0]?.id;
  if (typeof session !== "string") {
    session = (await host.post<Session>("/session")).id;
    await host.post("/tui/select-session", { sessionID: session });
  }
  return { session, agent: values.agent };
}

/** An abort would leave a dead dialog open, so the requests are rejected first. */
async function interrupt(host: Host, order: Order, session: string): Promise<Result> {
  const busy = await host.busy(session);
  if (busy.length === 0) return { error: "no-turn" };
  for (const { id, questions } of await host.pending(session)) {
    const rejected = questions
      ? host.post(`/question/${id}/reject`)
      : host.post(`/permission/${id}/reply`, { reply: "reject" });
    await rejected.catch(() => {}); // one rejection settles all of a session's permissions
  }
  for (const id of busy) await host.post(`/session/${id}/abort`);
  return await confirm(order, async () => (await host.busy(session)).length === 0);
}

async function carryOut(order: Order): Promise<Result> {
  const client = clients.get(order.dir ?? "") ?? (clients.size === 1 ? [...clients.values()][0] : undefined);
  if (!client) return { error: "it does not have that folder open" };
  const [host, session] = [new Host(client), order.session];
  switch (order.op) {
    case "look":
      return session ? await look(host, session) : {};
    case "answer": {
      const request = (await host.pending(session ?? "")).find(({ id }) => id === order.decision.request);
      if (!request) return { error: "stale" };
      if (request.questions && order.decision.message)
        return { error: "it takes no message with a dismissed question" };
      await answer(host, request, order.decision);
      return {};
    }
    case "send":
      return await send(host, order);
    case "interrupt":
      return await interrupt(host, order, session ?? "");
  }
}

export default {
  id: "reconciler-control",
  async server(input: { directory: string; client: Client }) {
    clients.set(input.directory, input.client);
    if (!started) startBridge(tool, carryOut);
    started = true;
    return {
      dispose: async () => {
        if (clients.get(input.directory) === input.client) clients.delete(input.directory);
      },
    };
  },
  /** OpenCode 2 calls this in place of `server`, and reports a plugin without it. tui.ts serves that version. */
  setup() {},
};
