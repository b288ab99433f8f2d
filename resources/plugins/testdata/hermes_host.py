"""Stands in for Hermes, as its documentation describes it.

It loads the plugin that PLUGIN names, calls a hook for each line of its input, each on another
thread, and answers the line when the reports have been delivered.
"""

import importlib.util
import json
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


class Context:
    def __init__(self) -> None:
        self.hooks: dict[str, Callable[..., object]] = {}

    def register_hook(self, name: str, callback: Callable[..., object]) -> None:
        self.hooks[name] = callback


def load(profile: str) -> Context:
    spec = importlib.util.spec_from_file_location(f"hermes_plugins.{profile}reconciler", os.environ["PLUGIN"])
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    context = Context()
    module.register(context)
    return context


profiles: dict[str, Context] = {}
for text in sys.stdin:
    line = json.loads(text)
    profile = line.get("profile", "")
    if line["via"] == "exit":
        os._exit(0)
    if line["via"] == "factory":
        profiles[profile] = load(profile)
    elif callback := profiles[profile].hooks.get(line["type"]):
        with ThreadPoolExecutor() as pool:
            verdict = pool.submit(callback, **line.get("payload", {})).result()
        assert verdict is None, verdict
    for thread in threading.enumerate():
        if thread.name == "reconciler" and "HURRY" not in os.environ:
            thread.join()
    print("ok", flush=True)
