// Generated from the server's Go types by `go test ./cmd/reconciler/internal/web -run PagesTypes -update`.

export type Action = {
  verb: string;
  title: string;
  done: string;
};

export type Ask = {
  id?: string;
  kind: string;
  tool?: string;
  text?: string;
  choices?: string[];
  questions?: Question[];
  note?: string;
  cannot_approve?: string;
  cannot_deny?: string;
};

export type Badge = {
  word: string;
  text: string;
  sign: string;
  tone: string;
};

export type ChangedFile = {
  path: string;
  short: string;
  from?: string;
  status: string;
  letter: string;
  added: number;
  removed: number;
  binary?: boolean;
  uncommitted?: boolean;
  version: string;
};

export type Changes = {
  summary: string;
  added: number;
  removed: number;
  files?: ChangedFile[];
  more_files?: number;
  commits?: {
    id: string;
    author: string;
    subject: string;
    time: string;
  }[];
  more_commits?: number;
  checkout: string;
};

export type Checkout = {
  folder: string;
  repo_name: string;
  work: string;
  pull?: Pull;
  labels?: string[];
  verdict: string;
  description: string;
  no_commits?: boolean;
  last_used?: string;
  keep?: string;
  bytes?: number;
  ignored_folders?: {
    path: string;
    bytes: number;
  }[];
  path: string;
  repo?: string;
  repo_dir?: string;
  branch?: string;
  agents: string[];
  pull_request?: PullRequest;
  pull_request_error?: string;
  base?: string;
  since?: string;
  uncommitted?: number;
  ahead?: number;
  behind?: number;
  added?: number;
  removed?: number;
  files?: {
    path: string;
    from?: string;
    added: number;
    removed: number;
    uncommitted?: boolean;
  }[];
  more_files?: number;
  merged?: boolean;
};

export type Choices = {
  periods: {
    name: string;
    title: string;
  }[];
  groupings: {
    name: string;
    title: string;
  }[];
};

export type Collision = {
  kind: string;
  worktrees: string[];
  base?: string;
  files: string[];
  agents: string[];
};

export type DiffLine = {
  kind: string;
  old?: number;
  new?: number;
  text: string;
  mark?: string;
};

export type FileDiff = {
  path: string;
  version: string;
  notes?: string[];
  lines?: DiffLine[];
};

export type History = {
  command: string;
  scale: Period;
  total: {
    worked: string;
    waited: string;
    working_secs: number;
    waiting_secs: number;
  };
  repos: {
    name: string;
    agents: number;
    worked: string;
    waited: string;
    working_secs: number;
    waiting_secs: number;
  }[];
  agents: Timeline[];
  notes: string[];
};

export type JobState = {
  steps: string[];
  output: string[];
  done: boolean;
  error?: string;
  prompt?: string;
};

export type LineComment = {
  id: string;
  path: string;
  line: number;
  removed?: boolean;
  quote: string;
  above: string;
  below: string;
  outdated?: boolean;
  text: string;
};

export type Linked = {
  row: Row;
  removed?: boolean;
};

export type List = {
  rows: Row[];
  counts?: {
    class: string;
    n: number;
    text: string;
    sign: string;
    tone: string;
  }[];
  pending: number;
  lost?: number;
  actions: Action[];
  errors: Problem[];
  hosts?: {
    name: string;
    state: string;
    local?: boolean;
    last_seen?: string;
    error?: string;
  }[];
  high_percent: number;
  control: boolean;
};

export type Log = {
  tool: string;
  messages: Message[];
  more?: boolean;
  hidden?: boolean;
  problem?: string;
};

export type Markdown = {
  kind?: string;
  text?: string;
  children?: Markdown[];
};

export type Message = {
  id: string;
  blocks?: Markdown[];
  role: string;
  time?: string;
  text: string;
  tool?: string;
  mark?: string;
  failed?: boolean;
};

export type Peek = {
  version: number;
  id: string;
  can: string[];
  why_not?: string;
  title?: string;
  request?: Ask;
  queued?: Ask[];
  reply?: string;
  screen?: string;
  hidden?: boolean;
};

export type Period = {
  start: string;
  end: string;
};

export type Plan = {
  ticket?: string;
  running?: boolean;
  lines: string[];
  question?: string;
  commit?: string;
  error?: string;
  prompt?: string;
};

export type Problem = {
  source: string;
  error: string;
};

export type ProcessGroup = {
  id?: string;
  label?: string;
  tool: string;
  memory_bytes: number;
  cpu_percent: number;
  ports: number[];
  processes: {
    agent?: string;
    pid: number;
    name: string;
    memory_bytes: number;
    cpu_seconds: number;
    ports: number[];
  }[];
};

export type Pull = {
  short: string;
  text: string;
  tone: string;
  note?: string;
  url?: string;
  prompt?: string;
};

export type PullRequest = {
  number: number;
  url: string;
  state: string;
  checks?: string;
  review?: string;
  commit: string;
  failed_checks?: {
    name: string;
    url?: string;
  }[];
  read_at?: string;
  old?: boolean;
};

export type Question = {
  text: string;
  choices?: string[];
  notes?: string[];
  multiple?: boolean;
};

export type Quota = {
  tool: string;
  limit?: string;
  window_minutes: number;
  used_percent: number;
  resets_at?: string;
  seen_at: string;
};

export type Review = {
  comments: LineComment[];
  prompt: string;
  cannot_send?: string;
};

export type Row = {
  group: string;
  depth?: number;
  place?: string;
  where?: string;
  context?: string;
  cost?: string;
  doing?: string;
  subject?: string;
  pull?: Pull;
  remote?: boolean;
  actions?: string[];
  id: string;
  host?: string;
  tool: string;
  label?: string;
  since?: string;
  source?: string;
  pid?: number;
  worktree?: Worktree;
  parent?: string;
  terminal?: {
    tty?: string;
    tmux?: string;
    kind?: string;
    label?: string;
    guessed?: boolean;
  };
  activity?: {
    tool?: string;
    since?: string;
    repeats?: number;
    retrying?: boolean;
  };
  exit_code?: number;
  died?: boolean;
  unseen?: boolean;
  muted?: boolean;
  continues_at?: string;
  memory_bytes?: number;
  ports?: number[];
  word: string;
  text: string;
  sign: string;
  tone: string;
  state: string;
  waiting_for?: string;
  last_turn?: string;
  name?: string;
  started_at?: string;
  dir?: string;
  pr?: number;
  subagents?: number;
  usage?: {
    model?: string;
    context_tokens?: number;
    context_percent?: number;
    input?: number;
    output?: number;
    cache_read?: number;
    cache_write?: number;
    cost_usd?: number;
    cost_partial?: boolean;
  };
  tasks?: {
    done: number;
    total: number;
  };
  limited_until?: string;
  pull_request?: PullRequest;
  pull_request_error?: string;
};

export type SearchLine = {
  session?: Session;
  problem?: string;
  done?: boolean;
  more?: boolean;
};

export type Session = {
  id: string;
  label: string;
  tool: string;
  place?: string;
  updated_at: string;
  running?: boolean;
  matches?: {
    speaker: string;
    before: string;
    sought: string;
    after: string;
  }[];
};

export type Sessions = {
  lost: StoredRow[];
  stopped: StoredRow[];
  repos: string[];
  tools: string[];
  processes: {
    version: number;
    agents: ProcessGroup[];
    servers: ProcessGroup[];
    leftovers: {
      agent?: string;
      pid: number;
      name: string;
      memory_bytes: number;
      cpu_seconds: number;
      ports: number[];
    }[];
  };
};

export type Span = {
  start: string;
  length: string;
  word: string;
  text: string;
  sign: string;
  tone: string;
};

export type Spend = {
  name: string;
  detail?: string;
  id?: string;
  cost: string;
  tokens: string;
  requests: string;
  input: string;
  output: string;
  cache_read: string;
  cache_write: string;
  size: number;
};

export type StopPlan = {
  processes: string;
  in_turn: boolean;
};

export type StoredRow = {
  id: string;
  label: string;
  tool: string;
  place: string;
  since: string;
  error?: string;
  removed?: boolean;
};

export type Timeline = {
  id: string;
  label: string;
  tool: string;
  repo: string;
  branch?: string;
  parent?: string;
  turns: number;
  ending?: string;
  bar: string;
  spans?: Span[];
  worked: string;
  waited: string;
  working_secs: number;
  waiting_secs: number;
};

export type Usage = {
  command: string;
  measure: string;
  total: Spend;
  rows: Spend[];
  days: Spend[];
  unpriced_models: string[];
  quotas: {
    text: string;
    percent: number;
  }[];
  errors: Problem[];
};

export type Worktree = {
  path?: string;
  repo?: string;
  repo_dir?: string;
  branch?: string;
  uncommitted?: number;
  ahead?: number;
  behind?: number;
};

export type Worktrees = {
  worktrees: Checkout[];
  read_at: string;
  version: number;
  errors: Problem[];
  collisions: Collision[];
};
