package pulls

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"reconciler/reconcile/agent"
)

const (
	maxFailedChecks = 20
	maxName         = 100
	maxLink         = 400
)

// summary is how a commit's checks stand. One failure is enough, even while others still run.
func (rollup rollupNode) summary() (state string, failed []agent.FailedCheck) {
	var states []string
	for _, check := range latestRuns(rollup.Contexts.Nodes) {
		states = append(states, check.state())
		if check.state() == agent.ChecksFailed {
			failed = append(failed, agent.FailedCheck{Name: check.fullName(), URL: link(cmp.Or(check.DetailsURL, check.TargetURL))})
		}
	}
	// GitHub's own verdict also counts runs that were repeated, so it is used only for checks past the first page.
	if rollup.Contexts.PageInfo.HasNextPage {
		states = append(states, checkNode{State: rollup.State}.state())
	}
	slices.SortStableFunc(failed, func(a, b agent.FailedCheck) int { return cmp.Compare(a.Name, b.Name) })
	for _, worst := range []string{agent.ChecksFailed, agent.ChecksPending, agent.ChecksPassed} {
		if slices.Contains(states, worst) {
			return worst, failed[:min(len(failed), maxFailedChecks)]
		}
	}
	return "", nil
}

// latestRuns drops the runs that a later one of the same check has replaced.
func latestRuns(all []checkNode) (latest []checkNode) {
	for _, check := range all {
		i := slices.IndexFunc(latest, func(other checkNode) bool {
			return other.Name == check.Name && other.Context == check.Context && other.CheckSuite == check.CheckSuite
		})
		switch {
		case i < 0:
			latest = append(latest, check)
		case !check.began().Before(latest[i].began()):
			latest[i] = check
		}
	}
	return latest
}

// began puts a run that is still queued after all others.
func (c checkNode) began() time.Time {
	if c.StartedAt.IsZero() && c.CreatedAt.IsZero() && c.Status != "COMPLETED" {
		return time.Unix(1<<40, 0)
	}
	return cmp.Or(c.StartedAt, c.CreatedAt)
}

func (c checkNode) state() string {
	switch cmp.Or(c.State, c.Conclusion) {
	case "SUCCESS", "NEUTRAL", "SKIPPED":
		return agent.ChecksPassed
	case "FAILURE", "ERROR", "TIMED_OUT", "CANCELLED", "ACTION_REQUIRED", "STARTUP_FAILURE":
		return agent.ChecksFailed
	}
	return agent.ChecksPending
}

func (c checkNode) fullName() string {
	name := cmp.Or(c.Name, c.Context)
	if workflow := c.CheckSuite.WorkflowRun.Workflow.Name; workflow != "" {
		name = shortLine(workflow, maxName/2) + " / " + name
	}
	return shortLine(name, maxName)
}

// shortLine makes outside text one line of visible characters.
func shortLine(text string, most int) string {
	visible := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
	line := []rune(strings.Join(strings.Fields(visible), " "))
	if len(line) > most {
		return string(line[:most-1]) + "…"
	}
	return string(line)
}

// link returns an address that is safe to show and to open, or "".
func link(address string) string {
	parsed, err := url.Parse(address)
	plain := !strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' || r > '~' })
	if err != nil || !plain || len(address) > maxLink || parsed.User != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return ""
	}
	return address
}

// Prompt tells an agent which of a pull request's checks have failed. It quotes the names, which others wrote.
// No @ stays as it is, since an agent attaches the file of an @path in a prompt without asking.
func Prompt(pr *agent.PullRequest) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Checks failed on pull request #%d, at commit %.12s:\n", pr.Number, pr.Commit)
	for _, check := range pr.FailedChecks {
		name := strings.ReplaceAll(strconv.Quote(check.Name), "@", `\@`)
		address := strings.ReplaceAll(check.URL, "@", "%40")
		text.WriteString(strings.TrimSpace("- "+name+" "+address) + "\n")
	}
	if pr.URL != "" {
		text.WriteString("All of its checks are at " + pr.URL + "/checks\n")
	}
	return text.String() + "Find the cause of each failure and fix it."
}
