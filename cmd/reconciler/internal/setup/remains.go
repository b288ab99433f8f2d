package setup

import (
	"slices"

	"reconciler/cmd/reconciler/internal/footprint"
	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
	"reconciler/install"
)

// WhatRemains lists what is left once the hooks are gone.
func (in *Installation) WhatRemains(cfg *config.Config) string {
	items := slices.Concat(serviceItems(in.Env), footprint.Tmux(in.Env), footprint.Metrics(cfg), in.configItems(cfg), footprint.State(in.Env, false), in.programItems())
	text := "\nThese remain:\n" + itemTable(in.Screen, items)
	if heartbeat.Find(in.Env).Running {
		text += "The daemon is still running, and still sends alerts.\n"
	}
	return text + "`reconciler uninstall --purge` removes the service and reconciler's data.\n`reconciler setup` brings the hooks back.\n"
}

func (in *Installation) configItems(cfg *config.Config) []footprint.Item {
	_, named := config.Locate(in.Env, in.ConfigFlag)
	return footprint.Config(cfg, named)
}

func serviceItems(env config.Env) []footprint.Item {
	return footprint.Service(LocalService(env).Path())
}

func (in *Installation) programItems() []footprint.Item {
	program, err := install.Self(in.Env, in.Release)
	if err != nil || program.Transient {
		return nil
	}
	return []footprint.Item{{What: "binary", Path: program.Path, Kept: "delete it, or remove its package"}}
}

func itemTable(screen table.Screen, items []footprint.Item) string {
	rows := [][]table.Cell{table.Header("WHAT", "WHERE", "NOTE")}
	for _, item := range items {
		rows = append(rows, table.Row(table.Plain, item.What, screen.Path(item.Path), screen.Path(item.Kept)))
	}
	if len(rows) == 1 {
		return ""
	}
	return screen.Grid(rows, nil)
}
