package doctor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile/system/fileio"
)

// Wrappers checks that typing a tool's command reaches its wrapper.
func Wrappers(cfg *config.Config) Check {
	const name = "wrappers"
	if !cfg.Wrappers {
		return Check{name, Skipped, "off; `wrappers = true` in the config records each agent's exit code", ""}
	}
	env, dir := cfg.Env, install.WrapperDir(cfg.Env)
	line := pathLine(env)
	fix := "put this at the end of your shell's start-up file, and open a new shell:\n" + line
	if !slices.ContainsFunc(filepath.SplitList(env.Get("PATH")), func(entry string) bool {
		return fileio.RealPath(entry) == fileio.RealPath(dir)
	}) {
		return Check{name, Warning, env.Abbreviate(dir) + " is not on PATH, so no wrapper runs", fix}
	}
	var working, shadowed []string
	for _, use := range install.WrapperUses(env) {
		switch {
		case use.Shadow != "":
			shadowed = append(shadowed, fmt.Sprintf("%s is shadowed by %s, which comes earlier on PATH", use.Command, env.Abbreviate(use.Shadow)))
		case use.Real == "":
			working = append(working, use.Command+" has no real program on PATH")
		default:
			working = append(working, use.Command+" starts "+env.Abbreviate(use.Real))
		}
	}
	if len(shadowed) > 0 {
		return Check{name, Warning, strings.Join(shadowed, "\n"), fix}
	}
	working = append(working, "on PATH, as by: "+line, "an alias or a shell function would still come first; `type COMMAND` shows one")
	return Check{name, OK, strings.Join(working, "\n"), ""}
}

func pathLine(env config.Env) string {
	dir := "$HOME" + strings.TrimPrefix(install.WrapperDir(env), env.Home())
	if filepath.Base(env.Get("SHELL")) == "fish" {
		return `set -gx PATH "` + dir + `" $PATH`
	}
	return `export PATH="` + dir + `:$PATH"`
}
