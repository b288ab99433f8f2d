package proctree

import (
	"cmp"
	"slices"
	"strconv"
	"sync"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// LaunchVariable names the launcher in the environment of an agent that we start. It ties commands to
// a tool that gives them neither its session nor its pid.
const LaunchVariable = "RECONCILER_LAUNCH"

// owner is an agent that processes can belong to.
type owner struct {
	*Group
	start uint64
	// surroundings is "" where it is not known.
	surroundings func() string
	// endedAt is zero while it runs.
	endedAt time.Time
}

// tie is whom a process belongs to. With nothing set, its parents do not tell.
type tie struct {
	owner  *owner
	server *Group
	shared bool
}

type reader struct {
	table *process.Table
	tree  *Tree
	// roots are the agents' outermost processes, and own all of their own.
	roots map[int]*owner
	own   map[int]bool
	// byVariable maps a NAME=VALUE to the agents that it can stand for.
	byVariable map[string][]*owner
	variables  []string
	// terminals are the processes that give an interactive shell its tty.
	terminals map[int]bool
	ties      map[int]tie
}

// Read finds the processes of a snapshot's agents, and the leftovers of stored sessions.
func Read(snapshot reconcile.Snapshot, stored []*sessions.Session) (*Tree, error) {
	r := &reader{
		table: process.NewTable(), tree: &Tree{Agents: []*Group{}, Servers: []*Group{}}, variables: []string{LaunchVariable},
		roots: map[int]*owner{}, own: map[int]bool{}, byVariable: map[string][]*owner{}, terminals: map[int]bool{}, ties: map[int]tie{},
	}
	all, err := r.table.All()
	if err != nil {
		return nil, err
	}
	for _, tool := range catalogue.All() {
		r.variables = append(r.variables, tool.Process.SessionVariable, tool.Session.PIDVariable)
	}
	r.variables = slices.DeleteFunc(r.variables, func(name string) bool { return name == "" })
	r.addRunning(snapshot)
	ended := r.addStored(stored)
	for _, info := range all {
		if parent, _ := r.table.Get(info.Parent); info.TTY != "" && info.TTY != parent.TTY {
			args := r.table.Args(info.PID)
			r.terminals[parent.PID] = r.terminals[parent.PID] || scan.IsShell(args) && !scan.IsShellCommand(args)
		}
	}
	for _, info := range all {
		found := r.tieOf(info)
		group := found.server
		if found.owner != nil {
			group = found.owner.Group
		}
		if group != nil && r.table.Mine(info.PID) {
			group.Processes = append(group.Processes, Process{PID: info.PID, Name: agent.Printable(info.Name), Info: info, Own: r.own[info.PID]})
		}
	}
	r.tree.Ended = slices.DeleteFunc(ended, func(g *Group) bool { return len(g.Processes) == 0 })
	return r.tree, r.table.Err()
}

func (r *reader) addRunning(snapshot reconcile.Snapshot) {
	// A row's pid counts only if a source's claim, which has its start time, still holds.
	verified, hosted := map[int]process.Info{}, map[int]bool{}
	for _, v := range snapshot.Verdicts {
		info, err := r.table.Verify(v.Process)
		if err == nil && v.Ruling != reconcile.Dropped {
			verified[info.PID] = info
			hosted[info.PID] = hosted[info.PID] || v.Role.InServer()
		}
	}
	rows := map[int]int{}
	for i := range snapshot.Agents {
		if !snapshot.Agents[i].PartOfTurn {
			rows[snapshot.Agents[i].PID]++
		}
	}
	for i := range snapshot.Agents {
		a := &snapshot.Agents[i]
		if a.PartOfTurn || a.Source == agent.Fleet.Name {
			continue
		}
		o := &owner{Group: &Group{ID: a.ID, Label: a.Label, Tool: a.Tool, Processes: []Process{}}, surroundings: func() string { return "" }}
		r.tree.Agents = append(r.tree.Agents, o.Group)
		r.index(o, slices.Concat(a.SessionIDs, a.NativeIDs))
		if info, ok := verified[a.PID]; ok && rows[a.PID] == 1 && (!hosted[a.PID] || a.Terminal.TTY != "") {
			r.addProcess(o, info)
		}
	}
}

func (r *reader) addProcess(o *owner, info process.Info) {
	o.Root, o.start = info, info.Start
	o.surroundings = sync.OnceValue(func() string { return sessions.Surroundings(r.table, info.PID) })
	if match, known := scan.Recognise(r.table, info); known {
		outermost := scan.Launcher(r.table, match)
		// An agent that another of its tool runs with no shell between has that one for a launcher.
		for ancestor := range r.table.Lineage(info.Parent) {
			if o.Root.PID == outermost.PID || r.own[ancestor.PID] {
				break
			}
			o.Root, r.own[ancestor.PID] = ancestor, true
		}
	}
	r.roots[o.Root.PID], r.own[info.PID] = o, true
	r.indexPID(o, info.PID)
}

// addStored returns a group for each session whose process is known to have exited.
func (r *reader) addStored(stored []*sessions.Session) (ended []*Group) {
	for _, s := range stored {
		var o *owner
		if info, err := r.table.Verify(s.Run.Process); err == nil {
			o = r.roots[info.PID] // it may be a session that /clear has left behind
		} else if s.HasExited(r.table) {
			o = &owner{
				Group: &Group{ID: s.ID, Label: s.Agent().Label, Tool: s.Tool}, start: s.Run.Process.Start,
				endedAt: cmp.Or(s.EndedAt, time.Now()), surroundings: func() string { return s.Run.Surroundings },
			}
			ended = append(ended, o.Group)
		}
		if o == nil {
			continue
		}
		r.index(o, []string{s.NativeID})
		if process.IsLocal(s.Run.Process) {
			r.indexPID(o, s.Run.Process.PID)
		}
		if s.Run.Launcher.PID != 0 {
			r.add(o, LaunchVariable, s.Run.Launcher.NativeID())
		}
	}
	return ended
}

func (r *reader) add(o *owner, name, value string) {
	if key := name + "=" + value; name != "" && value != "" && !slices.Contains(r.byVariable[key], o) {
		r.byVariable[key] = append(r.byVariable[key], o)
	}
}

func (r *reader) index(o *owner, sessionIDs []string) {
	if tool := catalogue.Lookup(o.Tool); tool != nil {
		for _, id := range sessionIDs {
			r.add(o, tool.Process.SessionVariable, id)
		}
	}
}

func (r *reader) indexPID(o *owner, pid int) {
	if tool := catalogue.Lookup(o.Tool); tool != nil {
		r.add(o, tool.Session.PIDVariable, strconv.Itoa(pid))
	}
}
