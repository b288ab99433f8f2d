package edit

import (
	"bytes"
	"slices"
	"strings"
)

// VersionedJSON edits a file that must have "version": 1 beside its hooks. A new file gets it.
type VersionedJSON struct{ Hooks JSONHooks }

const versionedFile = "{\n  \"version\": 1\n}\n"

// Apply is [JSONHooks.Apply]. A file that it created is removed with the last hook.
func (v VersionedJSON) Apply(src []byte, memo Memo) (Result, error) {
	if src == nil && len(v.Hooks.Want) > 0 {
		result, err := v.Hooks.Apply([]byte(versionedFile), memo)
		result.Memo.Created = true
		return result, err
	}
	result, err := v.Hooks.Apply(src, memo)
	if err == nil && memo.Created && string(result.Content) == versionedFile && !bytes.Equal(src, result.Content) {
		return Result{}, nil
	}
	return result, err
}

// OverridingJSON edits a file that has its events at the top level, where each replaces the same event
// of another file. A hook is added only beside someone else's, since a new event would hide theirs.
type OverridingJSON struct{ Hooks JSONHooks }

// Apply is [JSONHooks.Apply], on the file as the value of a "hooks" member.
func (o OverridingJSON) Apply(src []byte, _ Memo) (Result, error) {
	const before, after = `{"` + hooksKey + `":`, "\n}"
	if _, err := parseJSON(src, o.Hooks.Comments); err != nil {
		return Result{}, err
	}
	file, _ := newText(src) // it has just been parsed
	if nextJSONToken(file.body, 0) == len(file.body) {
		return Result{Content: src}, nil
	}
	end := strings.Replace(after, "\n", file.eol, 1)
	wrapped, hooks := []byte(before+file.body+end), o.Hooks
	found, err := hooks.Handlers(wrapped)
	if err != nil {
		return Result{}, err
	}
	hooks.Want = slices.DeleteFunc(slices.Clone(hooks.Want), func(want Hook) bool {
		return !slices.ContainsFunc(found, func(h Handler) bool { return h.Event == want.Event && !o.Hooks.owns(h) })
	})
	// The object of events is the file itself, and stays even if our hooks were the last in it.
	kept := Memo{Empty: map[string]string{eventsName: ""}}
	result, err := hooks.Apply(wrapped, kept)
	if err != nil {
		return Result{}, err
	}
	body, starts := strings.CutPrefix(string(result.Content), before)
	body, ends := strings.CutSuffix(body, end)
	if !starts || !ends {
		return Result{}, unverifiedError(0)
	}
	return Result{Content: []byte(file.bom + body)}, nil
}
