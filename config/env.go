package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Env is the environment as a value, in the form of os.Environ. All folders follow from it.
type Env []string

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if rest, ok := strings.CutPrefix(entry, name); ok && strings.HasPrefix(rest, "=") {
			return rest[1:]
		}
	}
	return ""
}

// Check reports whether the environment has what is needed to locate our folders.
func (e Env) Check() error {
	if !filepath.IsAbs(e.Get("HOME")) {
		return errors.New("HOME must be set to an absolute path")
	}
	return nil
}

// Home returns the user's home folder.
func (e Env) Home() string { return filepath.Clean(e.Get("HOME")) }

// StateDir holds records, the install ledger and history.
func (e Env) StateDir() string { return e.Expand("$XDG_STATE_HOME/reconciler") }

// ShareDir holds the launcher and the wrappers. It ignores XDG_DATA_HOME, because the hook command
// that names it must be the same text on every machine.
func (e Env) ShareDir() string { return e.Expand("~/.local/share/reconciler") }

// Expand resolves a leading ~ or $VARIABLE. It returns "" if the variable is unset.
func (e Env) Expand(path string) string {
	first, rest, _ := strings.Cut(path, "/")
	if first == "~" {
		return filepath.Join(e.Home(), rest)
	}
	name, ok := strings.CutPrefix(first, "$")
	if !ok {
		return path
	}
	base := e.Get(name)
	if base == "~" || strings.HasPrefix(base, "~/") {
		base = e.Expand(base)
	}
	// The XDG specification says to ignore a relative path.
	if fallback := xdgDefault(name); fallback != "" && !filepath.IsAbs(base) {
		base = e.Expand(fallback)
	}
	if base == "" {
		return ""
	}
	expanded, _ := filepath.Abs(filepath.Join(base, rest))
	return expanded
}

func xdgDefault(name string) string {
	switch name {
	case "XDG_CONFIG_HOME":
		return "~/.config"
	case "XDG_STATE_HOME":
		return "~/.local/state"
	case "XDG_DATA_HOME":
		return "~/.local/share"
	}
	return ""
}

// Abbreviator returns a function that writes the home folder as ~ anywhere in a sentence. It also
// matches the home with its links resolved, which is how the kernel and git report it.
func (e Env) Abbreviator() func(text string) string {
	home := e.Home()
	resolved, _ := filepath.EvalSymlinks(home)
	return func(text string) string { return withTilde(withTilde(text, home), resolved) }
}

func withTilde(text, home string) string {
	var short strings.Builder
	for from := 0; len(home) > 1; {
		i := strings.Index(text[from:], home)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(home)
		from = end
		if (start == 0 || strings.IndexByte(` "(`, text[start-1]) >= 0) && (end == len(text) || strings.IndexByte(`/":`, text[end]) >= 0) {
			short.WriteString(text[:start] + "~")
			text, from = text[end:], 0
		}
	}
	return short.String() + text
}

// Abbreviate writes the home folder as ~, for a person to read.
func (e Env) Abbreviate(path string) string {
	if rest, ok := strings.CutPrefix(path, e.Home()); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return "~" + rest
	}
	return path
}
