package service

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"reconciler/config"
	"reconciler/install"
	"reconciler/resources/catalogue"
)

// Spec is what a service runs.
type Spec struct {
	Argv []string
	Env  []string // NAME=VALUE
}

// NewSpec carries over from the shell what the daemon needs to see the same config, state and
// tools, and nothing else: a shell's environment holds secrets.
func NewSpec(cfg *config.Config, configFlag string, program install.Program) (Spec, error) {
	if program.Transient {
		return Spec{}, errors.New("this binary is a temporary build, as under `go run`; install it first, with `make install`")
	}
	env := cfg.Env
	spec := Spec{Argv: []string{program.Path, "run", "--service"}, Env: []string{"HOME=" + env.Home()}}
	if path := searchPath(env); path != "" {
		spec.Env = append(spec.Env, "PATH="+path)
	}
	for _, name := range folderVariables() {
		if dir := env.Expand("$" + name); dir != "" {
			spec.Env = append(spec.Env, name+"="+dir)
		}
	}
	if path, named := config.Locate(env, configFlag); named {
		path, _ = filepath.Abs(path)
		spec.Env = append(spec.Env, "RECONCILER_CONFIG="+path)
	}
	for _, text := range slices.Concat(spec.Argv, spec.Env) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' }) {
			return Spec{}, fmt.Errorf("%q has a character that a service's file cannot hold", text)
		}
	}
	return spec, nil
}

// searchPath leaves out relative entries, which would mean other folders to the daemon.
func searchPath(env config.Env) string {
	var dirs []string
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, string(filepath.ListSeparator))
}

// folderVariables names the XDG folders even where the shell leaves them unset, since the manager may not.
func folderVariables() []string {
	names := []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"}
	for _, tool := range catalogue.All() {
		for _, dir := range slices.Concat(tool.Home.Dirs, tool.Home.Others, tool.Home.Sessions) {
			first, _, _ := strings.Cut(dir, "/")
			if name, ok := strings.CutPrefix(first, "$"); ok {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
