package control

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
)

// CheckNotFromAgent returns [ErrFromAgent] if a process is an agent or descends from one, or if that
// cannot be told. A pid of 0 is this process. An agent is any process of a catalogue tool, its servers
// included, or the process of a listed row.
func CheckNotFromAgent(pid int, listed []agent.Agent) error {
	pid = cmp.Or(pid, os.Getpid())
	table := process.NewTable()
	if _, alive := table.Get(pid); !alive {
		return fmt.Errorf("%w, and process %d cannot be seen", ErrFromAgent, pid)
	}
	for info := range table.Lineage(pid) {
		if tool := toolOf(table, info, listed); tool != "" {
			return fmt.Errorf("%w: this was run from within %s (pid %d)", ErrFromAgent, tool, info.PID)
		}
	}
	return nil
}

func toolOf(table *process.Table, info process.Info, listed []agent.Agent) string {
	if match, known := scan.Recognise(table, info); known {
		return match.Tool.Name
	}
	if i := slices.IndexFunc(listed, func(a agent.Agent) bool { return slices.Contains(a.PIDs, info.PID) }); i >= 0 {
		return listed[i].Tool
	}
	return ""
}
