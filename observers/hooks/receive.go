package hooks

import (
	"cmp"
	"io"
	"path/filepath"
	"strconv"
	"time"

	"reconciler/observers/records"
	"reconciler/observers/scan"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/process"
	"reconciler/resources/catalogue"
)

// Call is one run of `reconciler hook`.
type Call struct {
	Tool, Event string
	Input       io.Reader
	Now         time.Time
	Getenv      func(string) string
	Parent      int    // the pid of whoever ran the hook
	Dir         string // the hook's own working folder
}

// Receive records an event.
func Receive(store records.Store, call Call) error {
	p, err := readPayload(call.Input)
	if err != nil || p.CursorVersion != "" && call.Tool != "cursor" || call.Getenv(agent.Variable(call.Tool, "HOOKS_DISABLED")) == "1" {
		return err
	}
	var dialect catalogue.Hooks
	if tool := catalogue.Lookup(call.Tool); tool != nil {
		dialect = tool.Hooks
	}
	signal := cmp.Or(p.meaning(call.Event, dialect.Events), p.meaning(call.Event, plainEvents()))
	sender, ok := findSender(process.NewTable(), call, dialect)
	if signal == "" || !ok {
		return nil
	}
	if !filepath.IsAbs(p.Cwd) {
		p.Cwd = ""
	}

	// The key has the process in it, so a late event from a session's old process spares its new one.
	identity := process.Identity(sender.Info)
	key, nativeID := identity.NativeID(), ""
	if dialect.Shared || !sender.certain {
		key, nativeID = key+"\x00"+p.SessionID, p.SessionID
	}
	isNew := false
	err = store.Update(call.Tool, key, func(r *records.Record) records.Outcome {
		if isNew = r.Version == 0; isNew {
			r.NativeID, r.Process, r.Hosted, r.Dir = nativeID, identity, sender.server, call.Dir
			// A server has the environment of whichever terminal started it.
			if !sender.server {
				r.Tmux = call.Getenv("TMUX_PANE")
			}
		}
		return apply(r, signal, p, call.Now)
	})
	if isNew {
		store.CollectNowAndThen(call.Now, 0)
	}
	return err
}

// sender is the agent's process that a hook belongs to.
type sender struct {
	process.Info
	certain bool // it is known to run the tool, and is not merely whoever called the hook
	server  bool
}

func findSender(table *process.Table, call Call, dialect catalogue.Hooks) (sender, bool) {
	if pid, err := strconv.Atoi(call.Getenv(dialect.PIDVariable)); err == nil && dialect.PIDVariable != "" {
		info, alive := table.Get(pid)
		match, _ := scan.Recognise(table, info)
		return sender{info, true, match.Role == catalogue.Server}, alive
	}
	wrapper, _ := strconv.Atoi(call.Getenv(agent.Variable(call.Tool, "PID")))
	var caller process.Info
	for info := range table.Lineage(call.Parent) {
		if match, ok := scan.Recognise(table, info); ok && match.Tool.Name == call.Tool {
			return sender{scan.Launcher(table, match).Info, true, match.Role == catalogue.Server}, true
		}
		if info.Name == call.Tool || info.Parent == wrapper && wrapper != 0 {
			return sender{Info: info}, true
		}
		if caller.PID == 0 && !catalogue.IsShellCommand(table.Args(info.PID)) {
			caller = info
		}
	}
	// A hook whose agent has exited is adopted by init or a user manager, which would live for ever.
	orphan := caller.Name == "systemd" || caller.Name == "launchd" || caller.Name == "init"
	if caller.PID == 0 {
		caller, _ = table.Get(call.Parent)
	}
	return sender{Info: caller}, caller.PID != 0 && !orphan
}
