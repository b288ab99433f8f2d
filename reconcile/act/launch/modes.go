package launch

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/system/tail"
	"reconciler/resources/catalogue"
)

// flagsToResumeWith returns a session's flags, with the modes that it was last in. Where those are not
// known, it leaves out what the user may have taken back, and notes that.
func flagsToResumeWith(tool *catalogue.Tool, s *sessions.Session) (args, notes []string) {
	flags := slices.Clone(s.Flags)
	var modes []string
	for _, mode := range tool.Session.Modes {
		value := mode.Narrowest
		if value == "" {
			value = lastValue(s.Transcript, mode)
		} else {
			notes = append(notes, tool.Title+" does not record its mode, so it is in "+value+" mode until you change that")
		}
		if value == "" {
			continue
		}
		flags = slices.DeleteFunc(flags, func(flag []string) bool {
			return sessions.FlagName(flag) == mode.Flag || slices.Contains(mode.Replaces, sessions.FlagName(flag))
		})
		modes = append(modes, mode.Flag+"="+value)
	}
	var leftOut []string
	for _, flag := range flags {
		if widens(tool, flag) {
			leftOut = append(leftOut, flag...)
		} else {
			args = append(args, flag...)
		}
	}
	cautious := tool.Session.Cautious
	switch {
	case !s.FlagsKnown && len(modes) == 0 && len(cautious) > 0:
		modes, notes = cautious, append(notes, "its flags were not recorded, so it has "+strings.Join(cautious, " "))
	case !s.FlagsKnown:
		notes = append(notes, "its flags were not recorded, so it has none of them")
	case len(leftOut) > 0:
		notes = append(notes, strings.Join(leftOut, " ")+" was not passed again, since you may have taken that back")
		// The tool's own config may be as wide. A tool refuses a flag that is given twice.
		if len(modes) == 0 && len(cautious) > 0 && !slices.ContainsFunc(args, func(arg string) bool { return setsSameMode(tool, arg, cautious) }) {
			modes = cautious
		}
	}
	return append(args, modes...), notes
}

func widens(tool *catalogue.Tool, flag []string) bool {
	joined := strings.NewReplacer(`"`, "", "'", "", " ", "").Replace(strings.Join(flag, "="))
	return slices.Contains(tool.Session.Widening, joined) || slices.Contains(tool.Session.Widening, sessions.FlagName(flag))
}

func setsSameMode(tool *catalogue.Tool, arg string, flag []string) bool {
	name, other := sessions.FlagName([]string{arg}), sessions.FlagName(flag)
	return name == other || slices.ContainsFunc(tool.Session.Modes, func(mode catalogue.Mode) bool {
		return mode.Flag == other && slices.Contains(mode.Replaces, name)
	})
}

func lastValue(transcript string, mode catalogue.Mode) string {
	const reach = 64 << 20
	path := strings.Split(mode.Field, ".")
	for line := range tail.WholeLines(transcript, reach) {
		var value any
		lacks := func(name string) bool { return !bytes.Contains(line, []byte(name)) }
		if slices.ContainsFunc(path, lacks) || json.Unmarshal(line, &value) != nil {
			continue
		}
		for _, name := range path {
			object, _ := value.(map[string]any)
			value = object[name]
		}
		text, found := value.(string)
		if found && slices.Contains(mode.Values, text) {
			return text
		}
		if found {
			break // an earlier mode may be a wider one
		}
	}
	return ""
}
