package install

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"reconciler/install/edit"
	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// trust is what Codex stores when the user has reviewed a hook. Only the user may grant it.
type trust struct {
	Hash    string `toml:"trusted_hash"`
	Enabled *bool  `toml:"enabled"`
}

// untrusted reports our hooks in a root that the user has not trusted, or has turned off.
func (p *Plan) untrusted(tool *catalogue.Tool, root string) []Blocker {
	path := filepath.Join(root, tool.Hooks.File)
	held, _ := fileio.ReadOptional(path, fileio.Large)
	handlers, _ := edit.JSONHooks{Comments: tool.Hooks.Comments}.Handlers(held) // the plan reports bad syntax
	var settings struct {
		Hooks struct{ State map[string]trust }
	}
	data, _ := fileio.ReadOptional(filepath.Join(root, tool.Hooks.TrustFile), fileio.Large)
	// A file that does not parse trusts nothing. One that is past our limits may trust everything.
	if _, err := fileio.DecodeTOML(string(data), &settings); errors.As(err, new(*fileio.LimitError)) {
		return nil
	}

	var waiting, disabled []string
	for _, h := range handlers {
		if !isOurs(tool.Name, h.Command) {
			continue
		}
		place := fmt.Sprintf("/%s:%s:%d:%d", tool.Hooks.File, snakeCase(h.Event), h.Group, h.Index)
		// Codex 0.177 names the file as it was given the folder; it has also been seen to resolve links.
		stored := []trust{settings.Hooks.State[root+place], settings.Hooks.State[resolve(root)+place]}
		if i := slices.IndexFunc(stored, func(t trust) bool { return t.Hash == trustHash(h) }); i < 0 {
			waiting = append(waiting, h.Event)
		} else if on := stored[i].Enabled; on != nil && !*on {
			disabled = append(disabled, h.Event)
		}
	}
	var found []Blocker
	report := func(events []string, state, fix string) {
		if len(events) > 0 {
			found = append(found, Blocker{
				fmt.Sprintf("%s in %s: %s", state, p.Config.Env.Abbreviate(path), strings.Join(events, ", ")),
				fmt.Sprintf("type /hooks in %s and %s", tool.Title, fix),
			})
		}
	}
	report(waiting, "awaiting your trust", "trust them")
	report(disabled, "turned off", "turn them on")
	return found
}

// trustHash is over compact JSON with sorted keys and no escaping of > or &.
func trustHash(h edit.Handler) string {
	handler := map[string]any{"type": h.Type, "command": h.Command, "timeout": h.Timeout, "async": h.Async}
	group := map[string]any{"event_name": snakeCase(h.Event), "hooks": []any{handler}}
	if h.Matcher != "" {
		group["matcher"] = h.Matcher
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(group) // strings, numbers and bools always encode
	return fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(text.Bytes())))
}

func snakeCase(name string) string {
	var snake strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}
