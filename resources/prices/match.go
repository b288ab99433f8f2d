package prices

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Match is a rule for a model's names. One field is set.
type Match struct {
	Equals     string  `json:"equals,omitempty"`
	StartsWith string  `json:"starts_with,omitempty"`
	EndsWith   string  `json:"ends_with,omitempty"`
	Contains   string  `json:"contains,omitempty"`
	Regex      string  `json:"regex,omitempty"`
	Or         []Match `json:"or,omitempty"`
	And        []Match `json:"and,omitempty"`
	Not        *Match  `json:"not,omitempty"`
}

func (m Match) matches(name string) bool {
	switch {
	case m.StartsWith != "":
		return strings.HasPrefix(name, m.StartsWith)
	case m.EndsWith != "":
		return strings.HasSuffix(name, m.EndsWith)
	case m.Contains != "":
		return strings.Contains(name, m.Contains)
	case m.Regex != "":
		if !mayMatch(m.Regex, name) {
			return false
		}
		matched, _ := regexp.MatchString(m.Regex, name)
		return matched
	case m.Or != nil:
		return slices.ContainsFunc(m.Or, func(m Match) bool { return m.matches(name) })
	case m.And != nil:
		return !slices.ContainsFunc(m.And, func(m Match) bool { return !m.matches(name) })
	case m.Not != nil:
		return !m.Not.matches(name)
	}
	return name != "" && name == m.Equals
}

// mayMatch compares the first letters of an anchored pattern, which saves compiling most patterns.
func mayMatch(pattern, name string) bool {
	rest, anchored := strings.CutPrefix(pattern, "^")
	end := strings.IndexAny(rest, `\.[(*+?{$`)
	return !anchored || end < 1 || strings.Contains(rest, "|") || strings.HasPrefix(name, rest[:end-1])
}

// find returns the model with that name, or nil.
func (f *File) find(name string) *Model {
	undated := withoutDate(name)
	for _, is := range []func(Model) bool{
		func(m Model) bool { return m.ID == name },
		func(m Model) bool { return m.ID == undated },
		func(m Model) bool { return m.Match.matches(name) },
	} {
		if i := slices.IndexFunc(f.Models, is); i >= 0 {
			return &f.Models[i]
		}
	}
	return nil
}

// withoutDate takes the date off the name of a snapshot, as in NAME-20260101 and NAME@20260101.
func withoutDate(name string) string {
	for _, layout := range []string{"-20060102", "@20060102", "-2006-01-02"} {
		end := max(len(name)-len(layout), 0)
		if _, err := time.Parse(layout, name[end:]); err == nil {
			return name[:end]
		}
	}
	return name
}

// withoutProvider takes off what gateways and clouds put around a name, as in anthropic/NAME and
// us.anthropic.NAME-v1:0.
func withoutProvider(name string) string {
	name = name[strings.LastIndexByte(name, '/')+1:]
	if _, rest, ok := strings.Cut(name, "anthropic."); ok {
		name = strings.TrimSuffix(strings.TrimSuffix(rest, ":0"), "-v1")
	}
	return name
}
