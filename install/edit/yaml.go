package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxExtraEntries bounds the unwanted entries in a file: each costs a parse.
const maxExtraEntries = 100

// YAMLLists edits the lists under one top-level key:
//
//	plugins:               hooks:
//	  enabled: [ITEM]        Stop:
//	                           - {name: …, command: …}
//
// Section and the lists' names are plain keys, which need no quotes.
type YAMLLists struct {
	Section string
	// Only names the one list to edit. If it is empty, all of them are.
	Only string
	// Want maps a list's name to our items in it, each a string or an Entry.
	// None uninstalls.
	Want map[string][]any
	// Ours recognises an item, old spellings included, by the string itself or
	// by a mapping's "command".
	Ours func(command string) bool
}

// Apply returns src with exactly the wanted items, new ones at the end of their list.
func (y YAMLLists) Apply(src []byte, memo Memo) (Result, error) {
	original, err := parseYAML(src)
	if err != nil {
		return Result{}, err
	}
	if y.converged(original) {
		return memo.unchanged(src, y.installed(original)), nil
	}
	if i := strings.Index(strings.ReplaceAll(original.body, "\r\n", " \n"), "\r"); i >= 0 {
		return Result{}, errorAt(ErrShape, original.body, i, "a carriage return with no line feed")
	}
	memo = memo.forEdit(src, y.installed(original))
	file := *original
	for _, list := range y.lists(original) {
		if err := y.converge(&file, list, &memo); err != nil {
			return Result{}, err
		}
	}
	if !y.converged(&file) || !sameData(y.foreignData(original), y.foreignData(&file)) {
		return Result{}, unverifiedError(0)
	}
	return memo.result(original.text, file.body, y.installed(&file)), nil
}

// YAMLStrings returns the strings in the list at section.list, if there is one.
func YAMLStrings(src []byte, section, list string) ([]string, error) {
	file, err := parseYAML(src)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, item := range file.items(section, list) {
		if s, ok := item.(string); ok {
			found = append(found, s)
		}
	}
	return found, nil
}

// converge edits one list. It adds before it removes, so that an update does
// not take the list away in between.
func (y YAMLLists) converge(file *yamlFile, list string, memo *Memo) error {
	path := []string{y.Section, list}
	missing, extra := y.difference(file, list)
	if len(extra) > maxExtraEntries {
		return newError(ErrLimit, 0, 0, fmt.Sprintf("more than %d of our entries in %q", maxExtraEntries, list))
	}
	for _, i := range missing {
		item, err := encodeYAML(y.Want[list][i])
		if err != nil {
			return err
		}
		if err := file.reparse(file.withItem(path, item, memo)); err != nil {
			return err
		}
	}
	for _, i := range slices.Backward(extra) {
		if err := file.removeItem(path, i, *memo); err != nil {
			return err
		}
	}
	return nil
}

// removeItem takes out item i of the list at path, and the containers that this leaves empty.
func (f *yamlFile) removeItem(path []string, i int, memo Memo) error {
	at, rest := f.descend(path)
	if err := at.check(len(rest) == 0); err != nil {
		return err
	}
	if len(rest) > 0 || at.node.Kind != yaml.SequenceNode || i >= len(at.node.Content) {
		return unverifiedError(at.node.Line)
	}
	err := f.reparse(f.withoutItem(at.node, i))
	for ; err == nil && len(path) > 0; path = path[:len(path)-1] {
		err = f.reparse(f.withEmptyRestored(path, memo))
	}
	return err
}

// reparse replaces f with the parsed result of a splice, so that its positions are current.
func (f *yamlFile) reparse(body string, err error) error {
	if err != nil || body == f.body {
		return err
	}
	edited, err := parseYAML([]byte(f.bom + body))
	if err != nil {
		return unverifiedError(0)
	}
	*f = *edited
	return nil
}

func (f *yamlFile) items(section, list string) []any {
	lists, _ := f.data[section].(map[string]any)
	items, _ := lists[list].([]any)
	return items
}

// lists names the lists to look at: the wanted ones first, so that the section
// is never emptied on the way.
func (y YAMLLists) lists(file *yamlFile) []string {
	if y.Only != "" {
		return []string{y.Only}
	}
	present, _ := file.data[y.Section].(map[string]any)
	wanted := slices.DeleteFunc(slices.Sorted(maps.Keys(y.Want)), func(name string) bool { return len(y.Want[name]) == 0 })
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(present)), func(name string) bool { return len(y.Want[name]) > 0 })
	return append(wanted, others...)
}

func (y YAMLLists) owns(list string) func(item any) bool {
	want := decoded(y.Want[list])
	return func(item any) bool { return owned(item, y.Ours, want) }
}

func (y YAMLLists) difference(file *yamlFile, list string) (missing, extra []int) {
	return difference(file.items(y.Section, list), decoded(y.Want[list]), y.owns(list))
}

func (y YAMLLists) converged(file *yamlFile) bool {
	return !slices.ContainsFunc(y.lists(file), func(list string) bool {
		missing, extra := y.difference(file, list)
		return len(missing)+len(extra) > 0
	})
}

func (y YAMLLists) installed(file *yamlFile) bool {
	return slices.ContainsFunc(y.lists(file), func(list string) bool {
		return slices.ContainsFunc(file.items(y.Section, list), y.owns(list))
	})
}

// foreignData returns the file's data less our items and what is empty on the way to them.
func (y YAMLLists) foreignData(file *yamlFile) map[string]any {
	data := maps.Clone(file.data)
	section, isMapping := data[y.Section].(map[string]any)
	section = maps.Clone(section)
	for _, list := range y.lists(file) {
		if items, ok := section[list].([]any); ok || section[list] == nil {
			delete(section, list)
			items = slices.DeleteFunc(slices.Clone(items), y.owns(list))
			if len(items) > 0 {
				section[list] = items
			}
		}
	}
	if len(section) > 0 {
		data[y.Section] = section
	} else if isMapping || data[y.Section] == nil {
		delete(data, y.Section)
	}
	return data
}
