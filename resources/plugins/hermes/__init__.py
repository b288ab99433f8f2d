# @reconciler-version 1
"""Tells reconciler what this agent is doing: ids, folders and states, never any text.

reconciler rewrites this file. To remove it, run `reconciler uninstall hermes`.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

Arguments = Mapping[str, object]

HOOKS = (
    "pre_llm_call",
    "on_session_end",
    "on_session_reset",
    "on_session_finalize",
    "pre_api_request",
    "api_request_error",
    "pre_tool_call",
    "post_tool_call",
    "pre_approval_request",
    "post_approval_response",
    "on_human_input_request",
    "on_human_input_resolved",
    "subagent_start",
    "subagent_stop",
)
# Any other platform is a chat service, whose sessions are in no checkout.
LOCAL_PLATFORMS = ("", "cli", "tui", "desktop", "acp")
MAX_RESTING_SESSIONS = 100


class Context(Protocol):
    def register_hook(self, name: str, callback: Callable[..., None], /) -> object: ...


@dataclass
class Session:
    dir: str
    turn: str = ""
    turn_closed: bool = False
    working: bool = False
    last_turn: str = ""
    # What each open request waits for, by its kind and id.
    waits: dict[tuple[str, str], str] = field(default_factory=dict)
    children: set[str] = field(default_factory=set)

    def end_turn(self, how: str) -> None:
        self.working, self.last_turn = False, how
        self.waits.clear()

    def describe(self) -> dict[str, object]:
        entry: dict[str, object] = {"dir": self.dir, "subagents": len(self.children)}
        if self.waits:
            return {**entry, "state": "needs_input", "waiting_for": next(iter(self.waits.values()))}
        if self.working or self.children:
            return {**entry, "state": "working"}
        return {**entry, "state": "idle", "last_turn": self.last_turn}


def text(arguments: Arguments, name: str) -> str:
    value = arguments.get(name)
    return value if isinstance(value, str) else ""


def working_folder() -> str:
    """No hook names the folder, and `hermes -w` moves to a worktree without a chdir."""
    for module, function in (("hermes_cli.plugin_session", "session_cwd"), ("agent.runtime_cwd", "resolve_agent_cwd")):
        with suppress(Exception):
            if folder := getattr(sys.modules[module], function)():
                return os.path.abspath(str(folder))
    return os.path.abspath(os.path.expanduser(os.environ.get("TERMINAL_CWD") or "."))


def outcome(arguments: Arguments) -> str:
    if arguments.get("interrupted"):
        return "interrupted"
    if arguments.get("failed"):
        return "failed"
    return "completed" if arguments.get("completed") else ""


def is_final(error: Arguments) -> bool:
    tries, limit = error.get("retry_count"), error.get("max_retries")
    return error.get("retryable") is False or (isinstance(tries, int) and isinstance(limit, int) and tries + 1 >= limit)


class Tracker:
    """The sessions of this process. The one whose turn began or ended last comes last."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.sessions: dict[str, Session] = {}
        self.sent = ""
        self.sequence = 0

    def receive(self, hook: str, arguments: Arguments) -> None:
        with self.lock:
            if hook in ("pre_llm_call", "on_session_reset"):
                self.begin(hook, arguments)
            elif hook == "on_session_finalize":
                self.sessions.pop(text(arguments, "session_id"), None)
            elif name := self.owner(arguments):
                self.follow(name, hook, arguments)
            self.report()

    def begin(self, hook: str, arguments: Arguments) -> None:
        name = text(arguments, "session_id")
        is_child = any(name in session.children for session in self.sessions.values())
        # A background review borrows its parent's id, and tells of no end.
        is_review = name == text(arguments, "parent_session_id")
        if not name or is_child or is_review or text(arguments, "platform") not in LOCAL_PLATFORMS:
            return
        self.sessions.pop(text(arguments, "old_session_id"), None)
        before = self.sessions.pop(name, None)
        self.sessions[name] = Session(
            dir=working_folder(),
            turn=text(arguments, "turn_id"),
            working=hook == "pre_llm_call",
            children=before.children if before else set(),
        )
        resting = [other for other, session in self.sessions.items() if not session.working]
        for other in resting[:-MAX_RESTING_SESSIONS]:
            del self.sessions[other]

    def owner(self, arguments: Arguments) -> str:
        """Compression changes a session's id in mid-turn, and older approval hooks give none."""
        name = text(arguments, "session_id") or text(arguments, "parent_session_id")
        turn = text(arguments, "turn_id")
        for known, session in self.sessions.items():
            if name == known or name in session.children or (turn and turn == session.turn):
                return known
        key = text(arguments, "session_key")
        if key in self.sessions:
            return key
        working = [known for known, session in self.sessions.items() if session.working]
        return working[0] if len(working) == 1 and not name and text(arguments, "surface") == "cli" else ""

    def follow(self, name: str, hook: str, arguments: Arguments) -> None:
        session = self.sessions[name]
        turn = text(arguments, "turn_id")
        # Neither a subagent nor a straggler from an earlier turn may end or reopen this one.
        is_own = text(arguments, "session_id") not in session.children and (not turn or session.turn in ("", turn))
        if hook == "subagent_start":
            session.children |= {text(arguments, "child_session_id")} - {""}
        elif hook == "subagent_stop":
            session.children.discard(text(arguments, "child_session_id"))
        elif hook == "on_session_end" and is_own:
            session.end_turn(outcome(arguments))
            session.turn_closed = True
            self.sessions[name] = self.sessions.pop(name)
        elif hook == "on_session_end":
            session.children.discard(text(arguments, "session_id"))
        elif hook == "api_request_error" and is_own and session.working and is_final(arguments):
            session.end_turn("failed")  # many such turns end with no other hook
        elif hook == "pre_api_request" and is_own and not session.turn_closed:
            session.working = True  # a fallback provider has taken over
        else:
            follow_waits(session, hook, arguments)

    def report(self) -> None:
        sessions = [{"id": name, **session.describe()} for name, session in self.sessions.items()]
        snapshot = json.dumps(sessions)
        launcher = os.path.expanduser("~/.local/share/reconciler/hook")
        if snapshot == self.sent or not os.path.exists(launcher):
            return
        self.sequence = max(self.sequence + 1, time.time_ns() // 1_000_000)
        body = {"version": 1, "pid": os.getpid(), "sequence": self.sequence, "sessions": sessions}
        # A process of its own delivers it, so the host holds no pipe and can exit at any time.
        child = subprocess.Popen(
            ["/bin/sh", "-c", 'printf %s "$RECONCILER_REPORT" | "$0" hermes report', launcher],
            env={**os.environ, "RECONCILER_REPORT": json.dumps(body)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.sent = snapshot
        threading.Thread(target=child.wait, name="reconciler", daemon=True).start()


def follow_waits(session: Session, hook: str, arguments: Arguments) -> None:
    call, request = text(arguments, "tool_call_id"), text(arguments, "request_id")
    if hook == "post_tool_call":
        session.waits.pop(("clarify", call), None)
    elif hook == "post_approval_response":
        session.waits.pop(("approval", call), None)
    elif hook == "on_human_input_resolved":
        session.waits.pop(("input", request), None)
    elif not session.working and not session.children:
        return  # a background review calls tools after the turn's end
    elif hook == "pre_tool_call" and text(arguments, "tool_name") == "clarify":
        session.waits["clarify", call] = "question"
    elif hook == "pre_approval_request" and text(arguments, "surface") != "smart":  # smart: a model decides
        session.waits["approval", call] = "permission"
    elif hook == "on_human_input_request":
        session.waits["input", request] = "question" if text(arguments, "kind") == "clarify" else "permission"


def register(ctx: Context) -> None:
    # A gateway loads one copy of this module for each profile, and a report covers the whole process.
    tracker: Tracker = vars(sys).setdefault("_reconciler_tracker", Tracker())

    def observer(hook: str) -> Callable[..., None]:
        # Hermes adds a returned string to the prompt, and blocks a tool call whose hook raises.
        def observe(**arguments: object) -> None:
            with suppress(Exception):
                tracker.receive(hook, arguments)

        return observe

    # Hermes warns of each hook that its version lacks.
    valid = getattr(sys.modules.get("hermes_cli.plugins"), "VALID_HOOKS", HOOKS)
    for hook in HOOKS:
        with suppress(Exception):
            if hook in valid:
                ctx.register_hook(hook, observer(hook))
    # With --tui the turns run in another process, which will speak for this one.
    if "--tui" not in sys.argv and os.environ.get("HERMES_TUI") != "1":
        observer("loaded")()
