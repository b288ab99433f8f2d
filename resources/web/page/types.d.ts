// The JSON that the server sends. docs/commands.md describes the fields.

export type Status = { state: string; waiting_for?: string; last_turn?: string };
export type Worktree = { path?: string; repo?: string; branch?: string };
export type Problem = { source?: string; error: string };

export type Row = Status & {
  id: string;
  host?: string;
  tool: string;
  name?: string;
  group: string;
  since?: string;
  dir?: string;
  worktree?: Worktree;
  parent?: string;
  subagents?: number;
  terminal?: { tty?: string; label?: string };
  window_name?: string;
  unseen?: boolean;
  died?: boolean;
  muted?: boolean;
  stale?: boolean;
  remote?: boolean;
  limited_until?: string;
  tasks?: { done: number; total: number };
  usage?: {
    model?: string;
    context_tokens?: number;
    context_percent?: number;
    cost_usd?: number;
    cost_partial?: boolean;
  };
};

export type List = {
  rows: Row[];
  errors: Problem[];
  hosts?: { name: string; state: string }[];
  control: boolean;
};

export type Question = { text: string; choices?: string[]; notes?: string[]; multiple?: boolean };
export type Ask = { id?: string; kind: string; tool?: string; text?: string; questions?: Question[] };
export type Peek = {
  can: string[];
  why_not?: string;
  title?: string;
  request?: Ask;
  queued?: Ask[];
  reply?: string;
  hidden?: boolean;
};

export type Collision = { kind: string; worktrees: string[]; base?: string; files: string[] };
export type Changes = {
  base?: string;
  since?: string;
  ahead: number;
  behind: number;
  added: number;
  removed: number;
  uncommitted: number;
  files?: { path: string; added: number; removed: number; uncommitted?: boolean }[];
  more_files?: number;
  collisions?: Collision[];
};
export type Checkout = Partial<Changes> & {
  path: string;
  repo?: string;
  branch?: string;
  repo_dir?: string;
  verdict: string;
  description: string;
  agents: string[];
  last_used?: string;
  keep?: string;
};
export type Worktrees = { errors: Problem[]; worktrees: Checkout[]; collisions: Collision[] };

export type Period = { start: string; end: string };
export type Timeline = {
  id: string;
  tool: string;
  name?: string;
  parent?: string;
  worktree?: Worktree;
  working_secs: number;
  waiting_secs: number;
  spans: (Status & Period)[];
};
export type History = { since: string; until: string; agents: Timeline[]; gaps: Period[] };

export type Spend = {
  day?: string;
  model?: string;
  repo?: string;
  requests: number;
  input: number;
  output: number;
  cache_read: number;
  cache_write: number;
  cost_usd?: number;
  unpriced_requests?: number;
  cost_partial?: boolean;
};
export type Quota = {
  tool: string;
  limit?: string;
  window_minutes: number;
  used_percent: number;
  resets_at?: string;
  seen_at: string;
};
export type Report = {
  errors: Problem[];
  unpriced_models: string[];
  total: Spend;
  rows: Spend[];
  quotas: Quota[];
};
export type Usage = { first_day: string; day: Report; model: Report; repo: Report };

export type Child = Node | string | false | undefined | Child[];
export type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => void)>;

/** One screen. It is made when its address is opened, and closed when another one is. */
export type View = { render(): Child; close(): void };
