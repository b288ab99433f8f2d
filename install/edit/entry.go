package edit

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Entry is a flat mapping, in the order in which it is written.
type Entry []Field

// Field is one key of an Entry. Its value is a string, a number or a bool.
type Field struct {
	Key   string
	Value any
}

// decoded returns items, each a string or an Entry, as a parser would give them.
func decoded[T any](items []T) []any {
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = item
		if entry, ok := values[i].(Entry); ok {
			fields := map[string]any{}
			for _, field := range entry {
				fields[field.Key] = field.Value
			}
			values[i] = fields
		}
	}
	return values
}

// commandOf returns the text by which a decoded item is recognised: the string
// itself, or a mapping's command.
func commandOf(item any) string {
	if fields, ok := item.(map[string]any); ok {
		item = fields["command"]
	}
	command, _ := item.(string)
	return command
}

// owned reports whether a decoded item is ours: by the caller's rule, or
// because it has the command of one that is wanted.
func owned(item any, ours func(string) bool, want []any) bool {
	command := commandOf(item)
	return command != "" && (ours != nil && ours(command) ||
		slices.ContainsFunc(want, func(w any) bool { return commandOf(w) == command }))
}

// sameItem compares decoded items by meaning: 5 is 5.0, and key order is ignored.
func sameItem(a, b any) bool {
	x, errA := json.Marshal(a)
	y, errB := json.Marshal(b)
	return errA == nil && errB == nil && string(x) == string(y)
}

// difference returns the positions in want that have lacks, and those in have
// that are ours but unwanted or repeated.
func difference(have, want []any, ours func(any) bool) (missing, extra []int) {
	for i := range want {
		missing = append(missing, i)
	}
	for i, item := range have {
		if !ours(item) {
			continue
		}
		if match := slices.IndexFunc(missing, func(w int) bool { return sameItem(item, want[w]) }); match >= 0 {
			missing = slices.Delete(missing, match, match+1)
		} else {
			extra = append(extra, i)
		}
	}
	return missing, extra
}

// sameData is reflect.DeepEqual, except that NaN equals itself.
func sameData(a, b any) bool { return fmt.Sprintf("%#v", a) == fmt.Sprintf("%#v", b) }
