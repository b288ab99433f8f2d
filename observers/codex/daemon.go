package codex

import (
	"context"
	"fmt"
	"slices"
	"time"

	"reconciler/reconcile/agent"
)

// daemonDeadline is short because a daemon that hangs accepts a connection and never answers.
const daemonDeadline = 500 * time.Millisecond

// daemonThread is the result of thread/read. A thread's name and preview are prose, and have no field.
type daemonThread struct {
	ID     string       `json:"id"`
	Parent string       `json:"parentThreadId"`
	Status threadStatus `json:"status"`
}

func (t daemonThread) waits() bool { return len(t.Status.Flags) > 0 }

func (c *rpcConn) read(ctx context.Context, id string) (daemonThread, error) {
	var result struct{ Thread daemonThread }
	err := c.Call(ctx, "thread/read", map[string]string{"threadId": id}, &result)
	return result.Thread, err
}

type threadStatus struct {
	Type  string   `json:"type"`
	Flags []string `json:"activeFlags"`
}

// status returns nothing for a thread that was unloaded a moment ago.
func (s threadStatus) status() (agent.Status, error) {
	switch {
	case s.Type == "notLoaded":
		return agent.Status{}, nil
	case s.Type == "idle":
		return agent.Status{State: agent.Idle}, nil
	case s.Type == "systemError":
		return agent.Status{State: agent.Idle, LastTurn: agent.Failed}, nil
	case s.Type != "active":
		return agent.Status{}, fmt.Errorf("the status %.40q was not understood", s.Type)
	case slices.Contains(s.Flags, "waitingOnApproval"):
		return agent.Status{State: agent.NeedsInput, WaitingFor: agent.Permission}, nil
	case slices.Contains(s.Flags, "waitingOnUserInput"):
		return agent.Status{State: agent.NeedsInput, WaitingFor: agent.Question}, nil
	case len(s.Flags) > 0:
		return agent.Status{}, fmt.Errorf("the flag %.40q was not understood", s.Flags[0])
	}
	return agent.Status{State: agent.Working}, nil
}

// askDaemon fills in each thread's live status, over one connection that only reads.
func askDaemon(ctx context.Context, root, version string, threads []*thread) error {
	c, err := dialDaemon(ctx, root, version, false)
	if err != nil {
		return err
	}
	defer c.Close()
	var problem error
	for _, t := range threads {
		answer, err := c.read(ctx, t.id)
		if err == nil {
			t.live, err = answer.Status.status()
		}
		if problem == nil {
			problem = err
		}
	}
	return problem
}
