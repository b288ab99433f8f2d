// @reconciler-version 2
// What a control plugin and its bridge process say to each other, as one line of JSON each.
// reconciler rewrites this file. To remove it, set `enabled = false` under [control] in its config.

export type Order = {
  number: number;
  /** When the command stops waiting, in milliseconds since the epoch. A later order is dropped. */
  deadline: number;
  /** The agent's own id for the conversation, if it has one yet. */
  session?: string;
  dir?: string;
} & ({ op: "look" | "interrupt" } | { op: "answer"; decision: Decision } | { op: "send"; text: string });

export interface Decision {
  request: string;
  approve: boolean;
  message?: string;
  /** The labels or the text for each question. */
  answers?: string[][];
}

export interface OpenRequest {
  /** Never used for another request, or for other content. Empty if only the keyboard can answer. */
  id: string;
  kind: "permission" | "question" | "plan";
  tool: string;
  /** Every argument of the call. */
  input: unknown;
  /** The folder that it would run in. */
  dir?: string | undefined;
  /** What else a person should know before answering. */
  note?: string | undefined;
  /** Why that answer would do more, or less, than it says. */
  cannot_approve?: string | undefined;
  cannot_deny?: string | undefined;
}

/** An action's result comes only once the agent's state shows that it was taken. */
export interface Result {
  /** The version of the rules that the plugin keeps. */
  version?: 2;
  /** One of "stale", "request-open", "no-turn" and "unconfirmed", or else a message. */
  error?: string;
  /** A prompt was not refused, but only the agent's log can show that it is in the queue. */
  queued?: boolean;
  requests?: OpenRequest[];
  /** Why an action would not do what it says now, though the tool takes it. */
  refuses?: { send?: string | undefined; interrupt?: string | undefined };
  reply?: string | undefined;
  turn_error?: string | undefined;
  title?: string | undefined;
}
