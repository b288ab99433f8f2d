package config

import "strings"

// Jump holds the settings for `reconciler jump`.
type Jump struct {
	Command []string `toml:"command" doc:"focuses any other terminal, given the agent's JSON on standard input"`
}

func (j *Jump) normalize(env Env) error {
	if len(j.Command) > 0 && strings.HasPrefix(j.Command[0], "~/") {
		j.Command[0] = env.Expand(j.Command[0])
	}
	return require("jump.command", len(j.Command) == 0 || j.Command[0] != "", "must begin with a program")
}
