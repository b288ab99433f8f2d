// Package proctree says which processes belong to which agent, and what they use.
//
// A process belongs to an agent if it descends from it, or if its environment names that session. Its
// name and its folder prove nothing, and neither does having pid 1 for a parent. Terminals, editors and
// shared servers keep the variables of whichever agent started them, and belong to none.
package proctree

import (
	"math"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
)

// Process is one process. Its JSON form is part of `ps --json`.
type Process struct {
	// Agent is set for a leftover.
	Agent       agent.ID `json:"agent,omitempty"`
	PID         int      `json:"pid"`
	Name        string   `json:"name"`
	MemoryBytes int64    `json:"memory_bytes"`
	CPUSeconds  float64  `json:"cpu_seconds"`
	Ports       []int    `json:"ports"`

	Info process.Info `json:"-"`
	// Own marks the agent's own process and its launchers, unlike those that it started.
	Own bool `json:"-"`
}

// Group is the processes of an agent or of a shared server, with their totals.
type Group struct {
	ID          agent.ID  `json:"id,omitempty"`
	Label       string    `json:"label,omitempty"`
	Tool        string    `json:"tool"`
	MemoryBytes int64     `json:"memory_bytes"`
	CPUPercent  float64   `json:"cpu_percent"`
	Ports       []int     `json:"ports"`
	Processes   []Process `json:"processes"`

	// Within is the agent that started this one, if any.
	Within agent.ID `json:"-"`
	// Root is the agent's outermost process. It is zero if it has no process of its own.
	Root process.Info `json:"-"`
}

// Tree holds every process that belongs to an agent or to a tool's server, once.
type Tree struct {
	Agents, Servers []*Group
	// Ended are the agents that have ended and left processes running.
	Ended []*Group
}

// Of returns a running agent's group, or nil.
func (t *Tree) Of(id agent.ID) *Group {
	i := slices.IndexFunc(t.Agents, func(g *Group) bool { return g.ID == id })
	if i < 0 {
		return nil
	}
	return t.Agents[i]
}

// Leftovers returns the processes of the agents that have ended.
func (t *Tree) Leftovers() []Process {
	all := []Process{}
	for _, g := range t.Ended {
		for _, p := range g.Processes {
			p.Agent = g.ID
			all = append(all, p)
		}
	}
	return all
}

// Measure fills in memory, ports and processor time. Unless sample is 0, it also waits until that
// much time has passed, to learn how busy each group is.
func (t *Tree) Measure(sample time.Duration) {
	groups := slices.Concat(t.Agents, t.Servers, t.Ended)
	var pids []int
	began, before := time.Now(), map[int]time.Duration{}
	for _, g := range groups {
		for _, p := range g.Processes {
			pids, before[p.PID] = append(pids, p.PID), process.CPUTime(p.PID)
		}
	}
	ports := process.Ports(pids)
	for _, g := range groups {
		for i := range g.Processes {
			p := &g.Processes[i]
			p.MemoryBytes, p.Ports, p.CPUSeconds = process.Memory(p.PID), sortedPorts(ports[p.PID]), before[p.PID].Round(10*time.Millisecond).Seconds()
			g.MemoryBytes, g.Ports = g.MemoryBytes+p.MemoryBytes, append(g.Ports, p.Ports...)
		}
		g.Ports = sortedPorts(g.Ports)
	}
	if sample == 0 {
		return
	}
	time.Sleep(sample - time.Since(began))
	elapsed := time.Since(began)
	for _, g := range groups {
		var used time.Duration
		for _, p := range g.Processes {
			used += max(0, process.CPUTime(p.PID)-before[p.PID])
		}
		g.CPUPercent = math.Round(1000*used.Seconds()/elapsed.Seconds()) / 10
	}
}

func sortedPorts(ports []int) []int {
	return append([]int{}, slices.Compact(slices.Sorted(slices.Values(ports)))...)
}
