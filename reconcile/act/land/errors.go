package land

import (
	"fmt"
	"strconv"
	"strings"
)

// Fixable is a refusal that the agent can do something about.
type Fixable interface {
	error
	// Prompt tells the agent. It holds nothing that a program printed, since anyone can write there.
	Prompt() string
}

type conflictError struct {
	branch, base string
	files        []string
}

func (e conflictError) Error() string {
	return fmt.Sprintf("%s conflicts with %s in %s", e.branch, e.base, Some(e.files))
}

func (e conflictError) Prompt() string {
	const most = 50
	text := fmt.Sprintf("Your branch %s conflicts with the local branch %s in these files:\n", e.branch, e.base)
	for _, file := range e.files[:min(len(e.files), most)] {
		text += "- " + strconv.Quote(file) + "\n"
	}
	if len(e.files) > most {
		text += fmt.Sprintf("- and %d more\n", len(e.files)-most)
	}
	return text + fmt.Sprintf("Merge %s into your branch, resolve the conflicts and commit.", e.base)
}

// checkError is a check, or the setup before it, that ran and failed.
type checkError struct {
	what         string
	argv         []string
	branch, base string
	status       string
}

func (e checkError) Error() string {
	return fmt.Sprintf("the %s `%s` failed on the merged result (%s)", e.what, CommandLine(e.argv), e.status)
}

func (e checkError) Prompt() string {
	return fmt.Sprintf("`%s` fails (%s) once your branch %s is merged with the local branch %s. Merge %s into your branch, run that command, fix what fails and commit.",
		CommandLine(e.argv), e.status, e.branch, e.base, e.base)
}

// CommandLine writes a command as one would type it.
func CommandLine(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = arg
		if arg == "" || strings.ContainsAny(arg, " \t\n'\"\\$`|&;<>()*?[]{}#~!") {
			words[i] = quote(arg)
		}
	}
	return strings.Join(words, " ")
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Some names the first few of a list.
func Some(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
