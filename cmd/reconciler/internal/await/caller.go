package await

import (
	"os"
	"slices"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/resources/catalogue"
)

// Caller tells which agent ran this program. That agent is at work until we return, so a wait for
// it could never end.
type Caller struct {
	Ancestors []int
	Sessions  []string // the session ids in our own environment
	Dir       string
}

// FindCaller describes the present process.
func FindCaller(env config.Env) Caller {
	dir, _ := os.Getwd()
	caller := Caller{Dir: fileio.RealPath(dir)}
	for info := range process.NewTable().Lineage(os.Getpid()) {
		caller.Ancestors = append(caller.Ancestors, info.PID)
	}
	for _, tool := range catalogue.All() {
		if id := env.Get(tool.Process.SessionVariable); id != "" {
			caller.Sessions = append(caller.Sessions, id)
		}
	}
	return caller
}

// Among returns the agents that we run under. A server hosts many sessions, so each further
// test narrows them down, unless none passes it.
func (c Caller) Among(agents []agent.Agent) map[agent.Key]bool {
	callers := map[agent.Key]bool{}
	for _, pid := range c.Ancestors {
		hosted := where(agents, func(a agent.Agent) bool { return !a.PartOfTurn && slices.Contains(a.PIDs, pid) })
		for _, test := range []func(agent.Agent) bool{c.hasSession, c.isInside, isWorking} {
			if fitting := where(hosted, test); len(fitting) > 0 {
				hosted = fitting
			}
		}
		for _, a := range hosted {
			callers[a.Key()] = true
		}
	}
	// A subagent may be the one that called, and nothing tells it from its parent.
	for _, a := range agents {
		if a.PartOfTurn && callers[agent.Key{Host: a.Host, ID: a.Parent}] {
			callers[a.Key()] = true
		}
	}
	return callers
}

func (c Caller) hasSession(a agent.Agent) bool { return slices.ContainsFunc(c.Sessions, a.KnownAs) }

func (c Caller) isInside(a agent.Agent) bool {
	return a.Dir != "" && fileio.Within(fileio.RealPath(a.Dir), c.Dir)
}

func isWorking(a agent.Agent) bool { return a.State == agent.Working }
