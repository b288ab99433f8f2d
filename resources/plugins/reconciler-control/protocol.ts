// @reconciler-version 1
// What a control plugin and its bridge process say to each other, as one line of JSON each.
// reconciler rewrites this file. To remove it, set `enabled = false` under [control] in its config.

export type Order = {
  number: number;
  /** When the command stops waiting, in milliseconds since the epoch. A later order is dropped. */
  deadline: number;
  /** The agent's own id for the conversation, if it has one yet. */
  session?: string;
  dir?: string;
  /** The agent's command line, given with a prompt for an agent that has no session yet. */
  args?: string[];
} & ({ op: "look" | "interrupt" } | { op: "answer"; decision: Decision } | { op: "send"; text: string });

export interface Decision {
  request: string;
  approve: boolean;
  message?: string;
  /** The labels or the text for each question. */
  answers?: string[][];
}

export interface OpenRequest {
  /** Never used for another request. Empty if only the keyboard can answer. */
  id: string;
  kind: "permission" | "question" | "plan";
  tool: string;
  input: unknown;
}

/** An action's result comes only once the agent's state shows that it was taken. */
export interface Result {
  /** One of "stale", "request-open", "no-turn" and "unconfirmed", or else a message. */
  error?: string;
  /** A prompt was not refused, but only the agent's log can show that it is in the queue. */
  queued?: boolean;
  requests?: OpenRequest[];
  /** The actions that would not work now, though the tool has them. */
  cannot?: string[];
  reply?: string | undefined;
  title?: string | undefined;
}
