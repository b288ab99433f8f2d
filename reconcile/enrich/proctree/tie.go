package proctree

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"reconciler/config"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

func (r *reader) tieOf(info process.Info) tie {
	found, known := r.ties[info.PID]
	if !known {
		r.ties[info.PID] = tie{shared: true} // pid reuse could close a cycle
		found = r.findTie(info)
		r.ties[info.PID] = found
	}
	return found
}

func (r *reader) findTie(info process.Info) tie {
	var above tie
	parent, alive := r.table.Get(info.Parent)
	// These adopt orphans, so being their child says nothing.
	if alive && parent.PID != 1 && parent.Name != "systemd" && parent.Start <= info.Start {
		above = r.tieOf(parent)
	}
	if o := r.roots[info.PID]; o != nil {
		if above.owner != nil && (info.TTY == "" || info.TTY == parent.TTY) {
			o.Within = above.owner.ID
		}
		return tie{owner: o}
	}
	if r.own[info.PID] {
		return above
	}
	match, isTool := scan.Recognise(r.table, info)
	switch {
	case isTool && match.Role == catalogue.Server && above.server != nil:
		return above
	case isTool && match.Role == catalogue.Server && (above.owner == nil || !isPrivateServer(r.table, info, parent)):
		server := &Group{Tool: match.Tool.Name}
		if r.table.Mine(info.PID) {
			r.tree.Servers = append(r.tree.Servers, server)
		}
		return tie{server: server}
	case above.shared, info.PID == 1, info.PID == os.Getpid(), r.terminals[info.PID] && above.server == nil && !isTool,
		catalogue.IsShared(info.Name, func() []string { return r.table.Args(info.PID) }):
		return tie{shared: true}
	case above.owner != nil:
		return above
	case isTool && match.Role != catalogue.Management && above.server == nil:
		return tie{shared: true} // an agent that is not listed
	}
	if o := r.ownerByVariables(info, above.server); o != nil {
		return tie{owner: o}
	}
	return above
}

// isPrivateServer tells a terminal's own server from one that it started for all terminals, which
// leaves the terminal's session so as to outlive it.
func isPrivateServer(table *process.Table, server, parent process.Info) bool {
	return server.TTY != "" && server.TTY == parent.TTY || slices.Contains(table.Args(server.PID), "--stdio")
}

// ownerByVariables returns the agent that a process's environment names. Of nested agents it is the
// innermost. Below a server, only that tool's session counts, since the rest is the server's own.
func (r *reader) ownerByVariables(info process.Info, server *Group) (found *owner) {
	env := config.Env(r.table.Environ(info.PID, r.variables...))
	for _, variable := range env {
		name, _, _ := strings.Cut(variable, "=")
		for _, o := range r.byVariable[variable] {
			tool := catalogue.Lookup(o.Tool)
			if server != nil && (server.Tool != o.Tool || name != tool.Process.SessionVariable) || !r.proves(info, env, name, o) {
				continue
			}
			if found == nil || o.isBetterThan(found) {
				found = o
			}
			if name == tool.Process.SessionVariable && o.endedAt.IsZero() {
				break // a session that runs again keeps what it started before
			}
		}
	}
	return found
}

func (o *owner) isBetterThan(other *owner) bool {
	if o.Tool == other.Tool && o.endedAt.IsZero() != other.endedAt.IsZero() {
		return o.endedAt.IsZero()
	}
	return o.start > other.start
}

// proves reports whether a variable that names an agent shows that the agent started the process.
func (r *reader) proves(info process.Info, env config.Env, name string, o *owner) bool {
	tool := catalogue.Lookup(o.Tool)
	session := env.Get(tool.Process.SessionVariable)
	// A server gives its commands its own variables, but for the session's.
	viaServer := session != "" && len(tool.Process.Servers) > 0 && tool.Hooks.PIDVariable == ""
	switch name {
	case tool.Process.SessionVariable:
		if viaServer || info.Start < o.start {
			return !r.inheritedThroughTmux(info, name+"="+session)
		}
	case tool.Session.PIDVariable:
		// The pid may have been another agent's, before this one or since.
		holder, reused := r.table.Get(atoi(env.Get(name)))
		if viaServer || info.Start < o.start || !o.endedAt.IsZero() && reused && holder.Start <= info.Start {
			return false
		}
	default:
		if tool.Process.SessionVariable != "" || tool.Session.PIDVariable != "" {
			return false
		}
	}
	return o.surroundings() == "" || o.surroundings() == sessions.Surroundings(r.table, info.PID)
}

// inheritedThroughTmux reports whether a process has a variable only because its tmux server has it.
func (r *reader) inheritedThroughTmux(info process.Info, variable string) bool {
	fields := strings.Split(config.Env(r.table.Environ(info.PID, "TMUX")).Get("TMUX"), ",")
	name, _, _ := strings.Cut(variable, "=")
	return len(fields) >= 3 && slices.Contains(r.table.Environ(atoi(fields[len(fields)-2]), name), variable)
}

func atoi(text string) int {
	number, _ := strconv.Atoi(text)
	return number
}
