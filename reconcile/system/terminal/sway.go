package terminal

import (
	"context"
	"slices"
	"strconv"
)

type sway struct{ request }

type swayNode struct {
	ID, PID  int
	Name     string
	Focused  bool
	Nodes    []swayNode
	Floating []swayNode `json:"floating_nodes"`
}

func (n swayNode) windows() []window {
	var windows []window
	if n.PID != 0 {
		windows = append(windows, window{strconv.Itoa(n.ID), n.PID, n.Name, n.Focused})
	}
	for _, child := range slices.Concat(n.Nodes, n.Floating) {
		windows = append(windows, child.windows()...)
	}
	return windows
}

func (s sway) windows(ctx context.Context) ([]window, error) {
	var root swayNode
	err := s.runJSON(ctx, &root, "swaymsg", "-r", "-t", "get_tree")
	return root.windows(), err
}

func (s sway) raise(ctx context.Context, id string) error {
	_, err := s.run(ctx, "swaymsg", "[con_id="+id+"] focus")
	return err
}
