package manual

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

// ManPage returns reconciler(1) in roff. It has no date, so that a build can be reproduced. The
// filters, which many commands share, are described once.
func ManPage(commands []Command, filters *pflag.FlagSet, tagline, version string) string {
	var out strings.Builder
	fmt.Fprintf(&out, manOpening, roff(version), roff(tagline))
	for i, cmd := range commands {
		if i == 0 || cmd.Group != commands[i-1].Group {
			fmt.Fprintf(&out, ".SH COMMANDS: %s\n", roff(strings.ToUpper(cmd.Group)))
		}
		fmt.Fprintf(&out, ".SS %s\n%s\n", roff(strings.TrimSpace(cmd.Name+" "+cmd.Args)), roff(strings.TrimSpace(cmd.Summary+".\n"+cmd.About)))
		var own strings.Builder
		filtered := false
		cmd.Flags.VisitAll(func(flag *pflag.Flag) {
			if filter := filters.Lookup(flag.Name); filter != nil && filter.Usage == flag.Usage {
				filtered = true
			} else if !flag.Hidden && flag.Name != "config" {
				own.WriteString(manFlag(flag))
			}
		})
		if filtered {
			out.WriteString("It takes the\n.BR FILTERS .\n")
		}
		// .EE turns hyphenation on again.
		fmt.Fprintf(&out, "%s.PP\n.RS 4\n.EX\n%s\n.EE\n.nh\n.RE\n", &own, roff(cmd.Examples))
	}
	out.WriteString(".SH FILTERS\nEach can be repeated. An agent must match one value of every filter that is given.\n")
	filters.VisitAll(func(flag *pflag.Flag) { out.WriteString(manFlag(flag)) })
	return out.String() + manClosing
}

func manFlag(flag *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(flag)
	names := "--" + flag.Name
	if flag.Shorthand != "" {
		names = "-" + flag.Shorthand + ", " + names
	}
	if flag.Value.Type() == "string" && flag.DefValue != "" {
		usage += " (default " + flag.DefValue + ")"
	}
	return fmt.Sprintf(".TP\n\\fB%s\\fP \\fI%s\\fP\n%s\n", roff(names), roff(value), roff(usage))
}

// roff keeps text from being read as a request, and keeps its quotes and dashes safe to copy.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, `"`, `\(dq`).Replace(text)
	return strings.ReplaceAll("\n"+text, "\n.", "\n\\&.")[1:]
}

const manOpening = `.TH RECONCILER 1 "" "reconciler %s" "User Commands"
.nh
.ad l
.SH NAME
reconciler \- %s
.SH SYNOPSIS
.B reconciler
.RI [ COMMAND "] [" FLAGS "] [" ARGUMENTS ]
.SH DESCRIPTION
.B reconciler
lists the coding agents that are running, with the state and the git worktree of each, and keeps
the hooks and plugins that this takes installed.
With no command it is
.BR "reconciler who" .
.B reconciler setup
installs the hooks and the service.
.PP
Every command takes
.B \-\-help
and
.BI \-\-config " FILE"\fR.
An
.I ID
is an agent's id, or any start of it that no other has.
`

const manClosing = `.SH EXIT STATUS
0 on success, 1 if the command or a check failed, and 2 for bad usage or a bad config.
.B wait
adds 3 and 124,
.B wrap
ends as its command does, and
.B hook
always exits 0.
.SH ENVIRONMENT
.TP
.B RECONCILER_CONFIG
The config file, unless
.B \-\-config
names one.
.TP
.B NO_COLOR
If set, no colour is used.
.SH FILES
.TP
.I $XDG_CONFIG_HOME/reconciler/config.toml
The settings, which are optional; under
.I \(ti/.config
by default.
.B reconciler config
prints them.
.TP
.I $XDG_STATE_HOME/reconciler/
Records, history and the ledger of what was installed; under
.I \(ti/.local/state
by default.
.TP
.I \(ti/.local/share/reconciler/
The launcher that hooks call, and the wrappers.
`
