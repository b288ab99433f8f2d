# @reconciler-version 1
name: reconciler
version: "1"
description: Tells reconciler whether this agent is working, waiting or idle. It sends no text.
