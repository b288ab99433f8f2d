package conversation

import (
	"iter"
	"slices"
	"strings"

	"reconciler/reconcile/system/jsonscan"
)

// The names that tools give to a call's file, and to the other arguments that say most about it.
var (
	fileArguments = []string{"file_path", "filePath", "target_file", "notebook_path", "absolute_path", "path"}
	mainArguments = slices.Concat([]string{"command", "commands", "cmd", "pattern", "query", "url"}, fileArguments,
		[]string{"question", "description", "prompt", "message", "task", "plan"})
)

// Arguments yields each string in a call's input, with the name of the nearest field.
func (m *Message) Arguments() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) { walkStrings(jsonscan.New(m.Input), "", 0, yield) }
}

func walkStrings(d *jsonscan.Decoder, name string, depth int, yield func(name, value string) bool) bool {
	const maxDepth = 32
	if depth > maxDepth {
		return true
	}
	switch d.Peek() {
	case '"':
		return yield(name, string(d.Text()))
	case '[':
		for range d.Items() {
			if !walkStrings(d, name, depth+1, yield) {
				return false
			}
		}
	case '{':
		for key := range d.Fields() {
			if !walkStrings(d, string(key), depth+1, yield) {
				return false
			}
		}
	}
	return true
}

// subject returns what a call is about: its command, its file, or else its first argument.
func (m *Message) subject() string {
	best, values := len(mainArguments)+1, []string(nil)
	for name, value := range m.Arguments() {
		rank := slices.Index(mainArguments, name)
		switch {
		case rank < 0 && values == nil:
			best, values = len(mainArguments), []string{value}
		case rank < 0:
		case rank < best:
			best, values = rank, []string{value}
		case rank == best: // the words of a command
			values = append(values, value)
		}
	}
	text := strings.Join(values, " ")
	if strings.HasPrefix(text, patchStart) || strings.HasPrefix(text, "apply_patch") && strings.Contains(text, patchStart) {
		return strings.Join(patchedFiles(text), ", ")
	}
	return text
}

// ChangedFiles returns the files that a call has written, as the call names them.
func (r Reader) ChangedFiles(m *Message) (files []string) {
	if !m.IsCall() || m.Failed {
		return nil
	}
	edits := slices.Contains(r.EditTools, m.Tool)
	for name, value := range m.Arguments() {
		if edits && slices.Contains(fileArguments, name) {
			return []string{value}
		}
		files = append(files, patchedFiles(value)...)
	}
	return files
}

// patchStart opens the patches that OpenAI's models write, whether to a tool of their own or to a shell.
const patchStart = "*** Begin Patch"

func patchedFiles(text string) (files []string) {
	_, patch, _ := strings.Cut(text, patchStart)
	if strings.HasPrefix(patch, `\n`) { // It is a string in a script.
		patch = strings.ReplaceAll(patch, `\n`, "\n")
	}
	for line := range strings.Lines(patch) {
		for _, heading := range []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "} {
			if file, found := strings.CutPrefix(line, heading); found {
				files = append(files, strings.TrimSpace(file))
			}
		}
	}
	return files
}
