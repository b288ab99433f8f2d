package install

import (
	"bytes"
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"reconciler/install/edit"
	"reconciler/resources/catalogue"
)

// Command returns the text of a hook. It must never change: Codex's trust is a hash of it.
func Command(tool, event string) string {
	return launcherWord + " " + tool + " " + event + " >/dev/null 2>&1 || true"
}

// simpleCommand matches a command line that runs one program with plain words, and may discard its output and status.
var simpleCommand = sync.OnceValue(func() *regexp.Regexp {
	const program = `((?:"[^"]*"|'[^']*'|\\.|[^\s"'\\;&|<>])+)`
	const discards = `(?:\s*(?:[12&]?>\s*(?:/dev/null|&[12])|\|\|\s*(?:true|:|exit 0)))*`
	return regexp.MustCompile(`^\s*(?:exec\s+)?` + program + `((?:\s+[\w-]+)+?)` + discards + `\s*$`)
})

// isOurs recognises a tool's hook however its path is spelled, and whether it calls the launcher
// or the binary. A command line that does anything else as well is the user's.
func isOurs(tool, command string) bool {
	if !strings.Contains(command, programName) {
		return false
	}
	match := simpleCommand().FindStringSubmatch(command)
	if match == nil {
		return false
	}
	program, args := "/"+strings.NewReplacer(`"`, "", `'`, "").Replace(match[1]), strings.Fields(match[2])
	if strings.HasSuffix(program, "/"+programName) {
		program, args = program+"/"+args[0], args[1:]
	}
	return strings.HasSuffix(program, "/"+programName+"/hook") && len(args) > 0 && len(args) <= 2 && args[0] == tool
}

// wantedHooks returns the hooks that a version of a tool should have. If the version is unknown (""),
// it returns those that every version has, and those that the file already holds.
func wantedHooks(tool *catalogue.Tool, version string, subagents bool, held []byte) []edit.Hook {
	var hooks []edit.Hook
	for _, event := range tool.Hooks.Events {
		hook := hookFor(tool, event)
		supported := event.In(version) || version == "" && bytes.Contains(held, []byte(" "+tool.Name+" "+event.Name+" "))
		if supported && (subagents || !event.ForSubagents()) && !slices.Contains(hooks, hook) {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

func hookFor(tool *catalogue.Tool, event catalogue.Event) edit.Hook {
	return edit.Hook{
		Event: event.Name, Matcher: cmp.Or(event.Matcher, tool.Hooks.Matcher), Command: Command(tool.Name, event.Name),
		Timeout: tool.Hooks.Timeout, Async: tool.Hooks.Async,
	}
}

// editor is the method that package edit's editors share.
type editor interface {
	Apply(src []byte, memo edit.Memo) (edit.Result, error)
}

// hooksEditor makes a tool's settings file have exactly these hooks of ours.
func hooksEditor(tool *catalogue.Tool, want []edit.Hook) editor {
	ours := func(command string) bool { return isOurs(tool.Name, command) }
	switch tool.Hooks.Format {
	case catalogue.TOML:
		block := edit.TOMLBlock{Table: "hooks", Ours: ours}
		for _, hook := range want {
			name := programName + "-" + strings.ReplaceAll(hook.Event, "_", "-")
			block.Want = append(block.Want, flatEntry(hook, edit.Field{Key: "name", Value: name}, edit.Field{Key: "type", Value: hook.Event}))
		}
		return block
	case catalogue.TOMLEvents:
		block := edit.TOMLBlock{Table: "hooks", Ours: ours}
		for _, hook := range want {
			block.Want = append(block.Want, flatEntry(hook, edit.Field{Key: "event", Value: hook.Event}))
		}
		return block
	case catalogue.FlatJSON:
		return edit.VersionedJSON{Hooks: edit.JSONHooks{Want: want, Ours: ours, Flat: true}}
	case catalogue.YAML:
		lists := edit.YAMLLists{Section: "hooks", Ours: ours, Want: map[string][]any{}}
		for _, hook := range want {
			entry := flatEntry(hook, edit.Field{Key: "name", Value: programName}, edit.Field{Key: "matcher", Value: hook.Matcher})
			lists.Want[hook.Event] = append(lists.Want[hook.Event], entry)
		}
		return lists
	default:
		return edit.JSONHooks{Want: want, Ours: ours, Comments: tool.Hooks.Comments, KeepPositions: tool.Hooks.KeepPositions}
	}
}

func flatEntry(hook edit.Hook, first ...edit.Field) edit.Entry {
	entry := slices.Concat(edit.Entry(first), edit.Entry{{Key: "command", Value: hook.Command}})
	if hook.Timeout != 0 {
		entry = append(entry, edit.Field{Key: "timeout", Value: hook.Timeout})
	}
	return entry
}

// hooksTarget is the settings file of one root.
func (p *planner) hooksTarget(tool *catalogue.Tool, root string, on bool) target {
	if !on {
		return shared(tool, root, tool.Hooks.File, false, hooksEditor(tool, nil))
	}
	version, subagents := p.versionOf(tool), p.Config.ListsSubagents()
	t := shared(tool, root, tool.Hooks.File, true, hooksEditor(tool, wantedHooks(tool, version, subagents, nil)))
	t.version = version
	t.converge = func(held []byte, memo edit.Memo) (edit.Result, error) {
		return hooksEditor(tool, wantedHooks(tool, version, subagents, held)).Apply(held, memo)
	}
	return t
}

// overrideTarget is the file whose events replace those of the settings file. It is never created.
func overrideTarget(tool *catalogue.Tool, root string, on bool) target {
	hooks := edit.JSONHooks{Ours: func(command string) bool { return isOurs(tool.Name, command) }, Comments: tool.Hooks.Comments}
	on = on && exists(filepath.Join(root, tool.Hooks.OverrideFile))
	if on {
		hooks.Want = wantedHooks(tool, "", false, nil)
	}
	return shared(tool, root, tool.Hooks.OverrideFile, on, edit.OverridingJSON{Hooks: hooks})
}
