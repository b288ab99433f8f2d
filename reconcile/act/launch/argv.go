package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/subprocess"
	"reconciler/reconcile/system/terminal"
	"reconciler/resources/catalogue"
)

// maxArgument is Linux's limit for one argument, less room for a flag.
const maxArgument = 128<<10 - 64

func fill(template []string, values ...string) []string {
	// One pass, so a placeholder within a value stays as it is.
	replacer := strings.NewReplacer(values...)
	filled := make([]string, len(template))
	for i, word := range template {
		filled[i] = replacer.Replace(word)
	}
	return filled
}

// NewSpec returns the command that starts a session. args are the user's own.
func NewSpec(cfg *config.Config, tool *catalogue.Tool, name, prompt string, args []string) (Spec, error) {
	launch := tool.Session
	spec := Spec{Argv: slices.Concat(program(cfg, tool, ""), fill(launch.Name, "{name}", name), args), StateDir: cfg.Env.StateDir()}
	spec.Session = sessions.Session{Tool: tool.Name, Name: name}
	spec.Session.SetFlags(tool, args)
	switch {
	case prompt == "":
	case strings.Contains(prompt, "\x00") || !utf8.ValidString(prompt):
		return spec, errors.New("the prompt is not text")
	case slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(launch.IDFlags, sessions.FlagName([]string{arg})) }):
		// Gemini would delete the conversation, and OpenCode 1 would drop the prompt.
		return spec, errors.New("a prompt cannot go with an argument that opens an earlier session; use `reconciler resume`, then `reconciler send`")
	case len(launch.Prompt) == 0:
		spec.Stdin = prompt
	case len(prompt) > maxArgument:
		return spec, fmt.Errorf("%s takes its first prompt as an argument, which has room for 127 KiB", tool.Title)
	default:
		if launch.FileMark != "" && strings.HasPrefix(prompt, launch.FileMark) {
			prompt = " " + prompt
		}
		spec.Argv = append(spec.Argv, fill(launch.Prompt, "{prompt}", prompt)...)
	}
	return spec, nil
}

func program(cfg *config.Config, tool *catalogue.Tool, recorded string) []string {
	if own := cfg.Sessions.Command[tool.Name]; len(own) > 0 {
		return own
	}
	if slices.Contains(tool.Process.Names, recorded) {
		return []string{recorded}
	}
	return []string{tool.Command}
}

// ResumeSpec returns the command that opens a session again, and notes on how that differs from before.
// It refuses where the session could do more than it could.
func ResumeSpec(cfg *config.Config, s *sessions.Session) (spec Spec, notes []string, err error) {
	tool := catalogue.Lookup(s.Tool)
	switch {
	case !tool.Resumes():
		return spec, nil, fmt.Errorf("reconciler cannot resume %s, only %s", s.Tool, strings.Join(catalogue.Resumable(), ", "))
	case !sessions.IsNativeID(s.NativeID) || !filepath.IsAbs(s.Dir):
		return spec, nil, errors.New("its tool's id for it, or its folder, is not known")
	}
	resume := fill(tool.Session.Resume, "{id}", s.NativeID, "{dir}", s.Dir)
	limiting := slices.Clone(s.Limiting)
	if process.WasInSandbox(s.Run.Process) {
		limiting = append(limiting, sessions.Sandbox)
	}
	if len(cfg.Sessions.Command[tool.Name]) > 0 { // the user's launcher makes the sandbox
		limiting = slices.DeleteFunc(limiting, func(what string) bool { return what == sessions.Sandbox })
	}
	if len(limiting) > 0 {
		return spec, nil, fmt.Errorf("it was limited by %s, which is not stored; give it that again yourself, with: %s",
			limiting[0], terminal.ShellLine(append([]string{tool.Command}, resume...)...))
	}
	flags, notes := flagsToResumeWith(tool, s)
	if len(s.Omitted) > 0 {
		notes = append(notes, "a value of "+s.Omitted[0]+" could hold a secret, so it was not stored or passed again")
	}
	spec = Spec{Argv: slices.Concat(withoutFlags(tool, program(cfg, tool, s.Program)), resume, flags), Session: *s, StateDir: cfg.Env.StateDir()}
	spec.Session.Needs = slices.DeleteFunc(slices.Clone(s.Needs), func(name string) bool { // as in `env NAME=VALUE TOOL`
		return slices.ContainsFunc(cfg.Sessions.Command[tool.Name], func(word string) bool { return strings.HasPrefix(word, name+"=") })
	})
	spec.Env.Folders = s.Folders
	if s.Run.Surroundings != "" { // its environment was read
		spec.Env.FolderNames = sessions.FolderVariables(tool)
	}
	return spec, notes, nil
}

// withoutFlags takes out of the user's launcher the flags that a session has its own values for.
func withoutFlags(tool *catalogue.Tool, argv []string) []string {
	i := slices.IndexFunc(argv, func(word string) bool { return strings.Contains(filepath.Base(word), tool.Command) })
	if i < 0 {
		return argv
	}
	listed, rest := sessions.SplitFlags(tool, argv[i+1:])
	for _, flag := range listed {
		var one sessions.Command
		if one.SetFlags(tool, flag); len(one.Flags) == 0 { // no session has stored it
			rest = append(rest, flag...)
		}
	}
	return slices.Concat(argv[:i+1], rest)
}

// Interrupt asks a tool's shared server to end a session's turn. recorded may be nil.
func Interrupt(ctx context.Context, cfg *config.Config, tool *catalogue.Tool, id string, recorded *sessions.Session) error {
	if len(tool.Session.Interrupt) == 0 || !sessions.IsNativeID(id) {
		return nil
	}
	command := cmp.Or(recorded, &sessions.Session{}).Command
	argv := slices.Concat(withoutFlags(tool, program(cfg, tool, command.Program)), fill(tool.Session.Interrupt, "{id}", id))
	return subprocess.Command{Argv: argv, Env: append(Inheritable(cfg.Env), command.Folders...), Timeout: 15 * time.Second, Terminal: subprocess.Detached}.Run(ctx)
}

// Unrecorded returns what a row tells of a session that was never recorded. Its transcript shows which
// config folder it belongs to.
func Unrecorded(cfg *config.Config, a agent.Agent) sessions.Session {
	s := sessions.Session{
		ID: a.ID, Tool: a.Tool, NativeID: a.SessionID(), Transcript: a.Transcript, Prompted: true, Name: a.Name, Dir: a.Dir, Worktree: a.Worktree, OnBase: a.OnBase,
	}
	tool := catalogue.Lookup(a.Tool)
	if tool == nil || len(tool.Home.Dirs) == 0 {
		return s
	}
	first, rest, _ := strings.Cut(tool.Home.Dirs[0], "/")
	variable, isVariable := strings.CutPrefix(first, "$")
	for _, root := range cfg.Roots(tool) {
		isDefault := root == cfg.Env.Expand(tool.Home.Dirs[len(tool.Home.Dirs)-1])
		if !isVariable || !fileio.Within(root, a.Transcript) || isDefault && cfg.Env.Get(variable) == "" {
			continue
		}
		s.Folders = []string{variable + "=" + strings.TrimSuffix(root, "/"+rest)}
	}
	return s
}
