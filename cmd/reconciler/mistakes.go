package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"reconciler/config"
)

// unknownCommand suggests a command for an unknown word, which may be another program's name for it or a typo.
func unknownCommand(word string, names []string) error {
	meant := word
	switch word {
	case "list", "ls", "ps", "agents":
		meant = "who"
	case "top", "tui", "monitor":
		meant = "watch"
	case "attach", "focus":
		meant = "jump"
	case "daemon", "serve":
		meant = "run"
	}
	return usagef("unknown command %q%s See `reconciler help`", word, cmp.Or(config.Suggest(meant, names), "."))
}

// misplacedCommand reports a command's name among the arguments of a bare `reconciler`. It skips a
// word that follows a flag with a value. The misplaced command's own flags are not known here.
func misplacedCommand(flags *pflag.FlagSet, args []string) error {
	for i := 1; i < len(args); i++ {
		if before := flags.Lookup(strings.TrimLeft(args[i-1], "-")); before != nil && before.NoOptDefVal == "" {
			continue
		}
		if cmd, err := findCommand(args[i]); err == nil {
			rest := slices.Delete(slices.Clone(args), i, i+1)
			return usagef("the command goes first: reconciler %s %s", cmd.name, strings.Join(rest, " "))
		}
	}
	return nil
}

// badFlag explains why the flags did not parse.
func badFlag(err error, cmd command, flags *pflag.FlagSet, args []string) error {
	help := fmt.Sprintf("; see `reconciler %s --help`", cmd.name)
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		name := invalid.GetFlag().Name
		switch number, isNumber := errors.AsType[*strconv.NumError](err); {
		case invalid.GetFlag().Value.Type() == "bool":
			return usagef("--%s: %q is not one of true, false%s", name, invalid.GetValue(), help)
		case isNumber:
			return usagef("--%s: %q is not a whole number%s", name, number.Num, help)
		}
		return usagef("--%s: %v%s", name, invalid.Unwrap(), help)
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return usagef("%v%s", err, help)
	}
	typed := "--" + unknown.GetSpecifiedName()
	// Of -long, the parser takes -l and reports the rest.
	if rest := unknown.GetSpecifiedShortnames(); rest != "" {
		typed = "-" + rest
		if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") && strings.HasSuffix(arg, rest) }); i >= 0 {
			typed = args[i]
		}
	}
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, flag.Name)
		}
	})
	// Dashes in common would make any two short names look alike.
	suggestion := strings.Replace(config.Suggest(strings.TrimLeft(typed, "-"), names), `"`, `"--`, 1)
	return usagef("%s has no flag %s%s", cmd.name, typed, cmp.Or(suggestion, help))
}
