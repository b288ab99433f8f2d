package observers

import (
	"errors"
	"maps"
	"slices"
	"time"

	"reconciler/config"
	"reconciler/observers/declared"
	"reconciler/observers/hooks"
	"reconciler/observers/logs"
	"reconciler/observers/processes"
	"reconciler/observers/provider"
	"reconciler/observers/screens"
	"reconciler/observers/wrap"
	"reconciler/reconcile"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
	"reconciler/resources/catalogue"
)

// All is the one list of sources.
func All(cfg *config.Config, version string) []reconcile.Observer {
	all := provider.Observers(cfg)
	tools := Tools(cfg, version)
	evidence := map[string]screens.Evidence{}
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		if tools[name].Screen != nil {
			evidence[name] = tools[name].Screen
		}
		all = append(all, tools[name].Observers...)
	}
	logged := logsOf(cfg, tools)
	return append(all,
		hooks.Observer{Store: logged.Hooks, Subagents: cfg.ListsSubagents(), Ending: logged.Ending},
		logged,
		&screens.Observer{Hooks: logged.Hooks, Roots: logged.Roots, Tools: evidence},
		Declared(cfg),
		wrap.Observer{Store: records.Open(cfg.Env.StateDir(), agent.Wrapper)},
		processes.Observer{},
	)
}

// Logs is the source that reads the tools' session logs.
func Logs(cfg *config.Config) *logs.Observer { return logsOf(cfg, Tools(cfg, "")) }

func logsOf(cfg *config.Config, tools map[string]Tool) *logs.Observer {
	formats := map[string]logs.Format{}
	for name, tool := range tools {
		formats[name] = tool.Log
	}
	return &logs.Observer{
		Formats: formats,
		Hooks:   records.Open(cfg.Env.StateDir(), agent.Hooks),
		Roots:   func(tool string) []string { return cfg.Roots(catalogue.Lookup(tool)) },
		Expand:  cfg.Env.Expand,
	}
}

// CollectRecords removes the records of agents that are gone.
func CollectRecords(cfg *config.Config, now time.Time) error {
	var errs []error
	for _, source := range []agent.Source{agent.Hooks, agent.Declared, agent.Wrapper} {
		errs = append(errs, records.Open(cfg.Env.StateDir(), source).Collect(now, cfg.Declared.TTL.Duration()))
	}
	return errors.Join(errs...)
}

// Declared is the source that `reconciler declare` writes to.
func Declared(cfg *config.Config) declared.Source {
	return declared.Source{Store: records.Open(cfg.Env.StateDir(), agent.Declared), TTL: cfg.Declared.TTL.Duration()}
}

// Controller looks at the agents of every tool, and acts on them.
func Controller(cfg *config.Config, version string) *control.Controller {
	tools := map[string]control.Tool{}
	for name, tool := range Tools(cfg, version) {
		tools[name] = control.Tool{Conversation: tool.Conversation, Channel: tool.Channel}
	}
	return &control.Controller{Config: cfg, Tools: tools}
}
