package install

import (
	"fmt"
	"slices"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/statedir"
	"reconciler/resources/catalogue"
)

// inSeatbelt reports whether an agent has put itself, and so its hooks, in the sandbox of macOS.
func inSeatbelt(table *process.Table, a agent.Agent) bool {
	tool := catalogue.Lookup(a.Tool)
	if tool == nil || tool.Seatbelt.Mark == "" {
		return false
	}
	name, _, _ := strings.Cut(tool.Seatbelt.Mark, "=")
	return slices.ContainsFunc(a.PIDs, func(pid int) bool { return slices.Contains(table.Environ(pid, name), tool.Seatbelt.Mark) })
}

// seatbeltWarning opens only the records to the sandbox: the rest of the state folder holds the web
// page's token. A hook also needs the process table, to tell which agent ran it.
func seatbeltWarning(tool *catalogue.Tool, a agent.Agent, stateDir string) Warning {
	records := statedir.Records.In(fileio.RealPath(stateDir)) // a profile matches resolved paths
	return Warning{
		tool.Name,
		fmt.Sprintf("agent %s has reported nothing: it runs in the macOS sandbox of %s, whose built-in profiles do not let hooks write to %s",
			a.ID.Short(), tool.Title, records),
		fmt.Sprintf(`start it without the sandbox, or with SEATBELT_PROFILE=reconciler. For that, copy the sandbox-macos-*.sb
that it uses to %s/sandbox-macos-reconciler.sb and add these lines.
The second lets the sandbox read the arguments and environment of your other processes.
(allow file-read* file-write* (subpath "%s"))
(allow sysctl-read (sysctl-name-prefix "kern.proc") (sysctl-name "kern.boottime"))`,
			tool.Seatbelt.Profiles, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(records)),
	}
}
