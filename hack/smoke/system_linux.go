package main

import "reconciler/reconcile/system/process"

func heldBy(_ *run, pid int) []string { return process.NewTable().OpenFiles(pid) }

// checkClient is for macOS. On Linux the web page asks a library.
func checkClient(*run) {}
