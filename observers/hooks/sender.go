package hooks

import (
	"os"
	"strconv"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// sender is the agent's process that a hook belongs to.
type sender struct {
	process.Info
	// launcher is the outermost process that started it on the user's behalf, if any.
	launcher process.Info
	// bySession says that the process may hold several agents, so each is known by its session.
	bySession bool
	server    bool
	// hook is the pid of its child that runs this hook, if known.
	hook int
	// unconfirmed says that one of the tool's own events came from a process that is not known to run
	// the tool. Editors run the hook files of several tools.
	unconfirmed bool
}

// findSender returns false for a hook that belongs to no live agent of the tool. A native event is
// one of the tool's own, which no other tool may send.
func findSender(store records.Store, call Call, dialect catalogue.Hooks, native bool) (sender, bool) {
	table := process.NewTable()
	if pid, err := strconv.Atoi(call.Getenv(dialect.PIDVariable)); err == nil && dialect.PIDVariable != "" {
		info, alive := table.Get(pid)
		match, known := scan.Recognise(table, info)
		from := sender{Info: info, bySession: dialect.Shared, server: match.Role == catalogue.Server}
		from.unconfirmed = native && info.Name != call.Tool && (!known || match.Tool.Name != call.Tool)
		return from, alive && !inherited(table, call, pid)
	}
	wrapper, _ := strconv.Atoi(call.Getenv(agent.Variable(call.Tool, "PID")))
	var caller process.Info
	hook := os.Getpid()
	for info := range table.Lineage(call.Parent) {
		match, known := scan.Recognise(table, info)
		switch {
		case known && match.Tool.Name == call.Tool:
			from := toolSender(store, table, match, dialect.Shared)
			from.hook = hook
			return from, true
		case known && native && caller.PID == 0:
			return sender{}, false
		case info.Name == call.Tool || info.Parent == wrapper && wrapper != 0:
			return sender{Info: info, bySession: true}, true
		case caller.PID == 0 && !scan.IsShellCommand(table.Args(info.PID)):
			caller = info
		}
		hook = info.PID
	}
	// A hook whose agent has exited is adopted by init or a user manager, which never exits.
	orphan := caller.Name == "systemd" || caller.Name == "launchd" || caller.Name == "init"
	if caller.PID == 0 {
		caller, _ = table.Get(call.Parent)
	}
	return sender{Info: caller, bySession: true, unconfirmed: native}, caller.PID != 0 && !orphan
}

// inherited reports whether the hook comes from another agent, which the one with that pid started.
func inherited(table *process.Table, call Call, pid int) bool {
	nested := false
	for info := range table.Lineage(call.Parent) {
		if info.PID == pid {
			return nested
		}
		match, known := scan.Recognise(table, info)
		nested = nested || known && match.Tool.Name != call.Tool
	}
	return false
}

func toolSender(store records.Store, table *process.Table, match scan.Match, shared bool) sender {
	if match.Role == catalogue.Server && !shared {
		// Some terminal interfaces run the agent in a server of their own.
		info, _ := table.Get(match.Parent)
		if client, ok := scan.Recognise(table, info); ok && client.Tool == match.Tool && client.Role == catalogue.Session {
			match = client
		}
	}
	server := match.Role == catalogue.Server
	return sender{Info: match.Info, launcher: launcher(store, table, match), bySession: shared || server, server: server}
}

// launcher is scan.Launcher, but stops short of a process that has a record. That one is an agent,
// and this one is nested in it with no shell in between.
func launcher(store records.Store, table *process.Table, match scan.Match) process.Info {
	outermost := scan.Launcher(table, match)
	var found process.Info
	for info := range table.Lineage(match.Parent) {
		if match.PID == outermost.PID || found.PID == outermost.PID || store.Has(match.Tool.Name, recordKey(info)) {
			break
		}
		found = info
	}
	return found
}
