// Package codex reads Codex's own state. A session is a thread, alive while some Codex process holds
// its lock: a daemon that all terminals share, or the terminal's own process. The thread's rollout
// gives the state of its turn. The daemon adds whether an approval is open, which no rollout records.
//
// What it cannot tell, beside the cases in docs/agents.md:
//   - A terminal that is starting, asks about hooks or a keyring login, or has lost its daemon is
//     unknown. Its row gets another id when its thread opens.
//   - When a terminal leaves a running turn for another thread, the running turn keeps the terminal,
//     and the other thread's turn is a second row.
//   - With [codex] socket off, an approved call that starts no process needs input until it ends, and
//     an open approval can read as working if another thread starts a command.
//   - A Codex that shares ~/.codex from a virtual machine looks dead during its turns.
//   - A `codex exec` that a thread of the daemon starts gets the likeliest thread as its parent. Any
//     other tool that is started so gets none.
package codex
