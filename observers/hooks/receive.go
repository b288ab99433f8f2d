package hooks

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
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
	// Ending, which may be nil, corrects the status of a session that seems to end in a turn.
	Ending func(*records.Record) agent.Status
	// Name, which may be nil, returns the name that the tool's own files give a session.
	Name func(*records.Record) string
	// Quotas takes those that a usage report has.
	Quotas *records.Quotas
	// Env, which may be nil, says where the places that usage needs are noted.
	Env config.Env
	// Changed, which may be nil, is called once a record has been written. args are the agent's own, if
	// its plugin has reported them.
	Changed func(before, after *records.Record, args []string)

	args []string
}

// Receive records an event, or a plugin's report.
func Receive(store records.Store, call Call) error {
	if call.Getenv(agent.Variable(call.Tool, "HOOKS_DISABLED")) == "1" {
		return nil
	}
	if call.Event == reportEvent {
		return receiveReport(store, call)
	}
	if call.Event == usageEvent {
		return receiveUsage(store, call)
	}
	var dialect catalogue.Hooks
	if tool := catalogue.Lookup(call.Tool); tool != nil {
		dialect = tool.Hooks
	}
	native := slices.ContainsFunc(dialect.Events, func(e catalogue.Event) bool { return e.Name == call.Event })
	var input object
	if err := decode(call.Input, maxPayload, &input); err != nil {
		if native && errors.Is(err, errMalformed) {
			return errors.Join(err, recordUnknown(store, call, dialect))
		}
		return err
	}
	p, err := input.payload(dialect.Payload)
	if err != nil {
		return err
	}
	signal := cmp.Or(input.meaning(call.Event, p.ToolName, dialect.Events), input.meaning(call.Event, p.ToolName, genericEvents()))
	if signal == "" || native && input.sentByOther(call.Tool) {
		return nil
	}
	from, ok := findSender(store, call, dialect, native)
	if !ok && signal == catalogue.SessionEnd {
		from, ok = findExited(store, call, dialect, p.SessionID)
	}
	if !ok {
		return nil
	}
	if signal == catalogue.SessionStart && dialect.SilentRun && catalogue.Lookup(call.Tool).IsHeadless(process.NewTable().Args(from.PID)) {
		signal = catalogue.TurnStart
	}
	return from.update(store, call, p.SessionID, func(r *records.Record) records.Outcome {
		before := *r
		if !r.HungUpAt.IsZero() {
			p.Reason = "other" // some tools call it a quit
		}
		outcome := apply(r, signal, p, call.Now)
		if outcome == records.Write && signal == catalogue.TurnCompleted && dialect.StopCanResume && from.hook != 0 {
			noteStop(r, &before, from.hook, call.Now)
		}
		if outcome == records.Write {
			call.updateName(r, before.SessionID, signal)
		}
		// Some tools report a run that failed as completed.
		if outcome == records.End && (r.InTurn() || r.Headless && r.LastTurn == agent.Completed) && !r.Quit && call.Ending != nil {
			r.Tool, r.Closed = call.Tool, true
			r.Status = call.Ending(r)
		}
		return outcome
	})
}

// updateName reads the session's name again at the events after which it can have changed.
func (call Call) updateName(r *records.Record, previousSession string, signal catalogue.Signal) {
	if call.Name == nil || signal != catalogue.SessionStart && signal != catalogue.TurnStart && signal != catalogue.TurnCompleted {
		return
	}
	if differ(previousSession, r.SessionID) {
		r.Name = ""
	}
	r.Tool = call.Tool
	r.Name = call.Name(r)
}

// findExited finds the sender of a hook that has outlived its agent, as Claude's SessionEnd does.
func findExited(store records.Store, call Call, dialect catalogue.Hooks, session string) (sender, bool) {
	pid, err := strconv.Atoi(call.Getenv(dialect.PIDVariable))
	if err != nil || session == "" {
		return sender{}, false
	}
	entries, _ := store.List(call.Tool) // what cannot be read is collected later
	for _, e := range entries {
		if e.Process.PID == pid && e.SessionID == session {
			return sender{Info: process.Info{PID: pid, Start: e.Process.Start}, bySession: dialect.Shared}, true
		}
	}
	return sender{}, false
}

// recordUnknown is for a tool that has changed its payload, so that its state can no longer be followed.
func recordUnknown(store records.Store, call Call, dialect catalogue.Hooks) error {
	from, ok := findSender(store, call, dialect, true)
	if !ok || from.bySession {
		return nil
	}
	return from.update(store, call, "", func(r *records.Record) records.Outcome {
		r.Set(agent.Status{State: agent.Unknown}, call.Now)
		r.Note = "the payload of its " + call.Event + " hook was not a JSON object"
		return records.Write
	})
}

// update changes the sender's record. The key has the process in it, so a late event from a
// session's old process does not affect its new one.
func (s sender) update(store records.Store, call Call, session string, change func(*records.Record) records.Outcome) error {
	key, nativeID := recordKey(s.Info), ""
	if s.launcher.PID != 0 {
		nativeID = process.Identity(s.launcher).NativeID() // as the process scan knows it
	}
	if s.bySession && session != "" {
		key, nativeID = key+"\x00"+session, session
	}
	isNew := false
	var old records.Record
	var written *records.Record
	var before, after places
	err := store.Update(call.Tool, key, func(r *records.Record) records.Outcome {
		isNew, before = r.Version == 0, placesOf(call.Tool, r)
		old = *r
		if isNew {
			r.NativeID, r.Process, r.Hosted, r.Dir = nativeID, process.Identity(s.Info), s.server, call.Dir
			r.Headless = !s.server && (s.TTY == "" || catalogue.Lookup(call.Tool).IsHeadless(process.NewTable().Args(s.PID)))
			if r.Headless {
				r.Parent = scan.HookSession(process.NewTable(), s.Info)
			}
			// A server has the environment of whichever terminal started it.
			if !s.server {
				r.TTY, r.Tmux = s.TTY, call.Getenv("TMUX_PANE")
			}
		}
		if r.TTY != "" && s.TTY == "" && s.Name != "" { // one that has exited has no name
			r.HungUpAt = cmp.Or(r.HungUpAt, call.Now)
		}
		r.Unconfirmed = s.unconfirmed && (isNew || r.Unconfirmed)
		outcome := change(r)
		if outcome != records.Leave {
			after = placesOf(call.Tool, r)
		}
		if outcome == records.Write || outcome == records.End {
			written = r
		}
		return outcome
	})
	if written != nil && call.Changed != nil {
		call.Changed(&old, written, call.args)
	}
	if isNew {
		store.CollectIfDue(call.Now, 0)
	}
	return cmp.Or(err, notePlaces(call.Env, before, after))
}

func recordKey(info process.Info) string { return process.Identity(info).NativeID() }
