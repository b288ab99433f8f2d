package control

import (
	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

func (c *Controller) codexChannel(a agent.Agent, tool *catalogue.Tool) (channel, error) {
	return nil, unreachable(a, "%s has no way to do that safely", tool.Title)
}
