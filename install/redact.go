package install

import (
	"regexp"
	"strings"
	"sync"

	"reconciler/install/edit"
	"reconciler/resources/catalogue"
)

// settingsWord matches a quoted string, a comment or a bare word of JSON, TOML or YAML.
var settingsWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:\\.|[^"\\])*"?|'[^']*'?|(?:#|//|/\*).*|[^\s{}\[\],:="']+`)
})

// redacted replaces each word of a line that is not ours. A diff can reach a log, and the user's
// settings hold keys, even on the lines that we change.
func redacted(line string, ours map[string]bool) string {
	return settingsWord().ReplaceAllStringFunc(line, func(word string) string {
		if ours[word] {
			return word
		}
		return "…"
	})
}

// ourWords returns the words that we write in a file that is not ours, or wrote when it was wanted.
func (t target) ourWords() map[string]bool {
	written, _ := t.snippet() // without it, more is hidden
	text := "true false\n" + string(written.Content)
	if tool := catalogue.Lookup(t.tool); tool != nil {
		var hooks []edit.Hook
		for _, event := range tool.Hooks.Events {
			hooks = append(hooks, hookFor(tool, event))
		}
		all, _ := hooksEditor(tool, hooks).Apply(nil, edit.Memo{})
		enable := tool.Plugin.Enable
		text += strings.Join([]string{"", string(all.Content), enable.Section, enable.Enabled, enable.Name}, "\n")
	}
	ours := map[string]bool{}
	for line := range strings.Lines(text) {
		for _, word := range settingsWord().FindAllString(line, -1) {
			ours[word] = true
		}
	}
	return ours
}
