package notify

import (
	"slices"
	"strconv"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// ChecksFailed is the kind of alert for a pull request whose checks have failed.
const ChecksFailed = "checks_failed"

// maxFailedCommits bounds the commits that are remembered.
const maxFailedCommits = 500

// failedChecks is what an alert says of a pull request. It leaves out the checks' names.
type failedChecks struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	Commit string `json:"commit"`
}

// checksRules picks the alerts for failed checks. It goes by how they stand and not by a change, so
// checks that failed while no daemon ran get their alert.
type checksRules struct {
	// alerted is replaced, never changed, since it is stored.
	alerted []failedChecks
}

func (r *checksRules) alerts(update reconcile.Update, settings config.Notify) (alerts []alert) {
	if !slices.Contains(settings.On, ChecksFailed) {
		return nil
	}
	// Of the agents on one branch, the alert names one that is neither muted nor a subagent, if there is one.
	for _, lastResort := range []bool{false, true} {
		for i := range update.Agents {
			a := &update.Agents[i]
			if !a.ChecksFail() || (a.Muted || a.Parent != "") != lastResort {
				continue
			}
			failure := failedChecks{a.PullRequest.Number, a.PullRequest.URL, a.PullRequest.Commit}
			if slices.Contains(r.alerted, failure) {
				continue
			}
			r.alerted = slices.Concat(r.alerted[max(len(r.alerted)-maxFailedCommits+1, 0):], []failedChecks{failure})
			made := rowAlert(ChecksFailed, *a, update.Snapshot)
			made.From, made.checks = a.State, &failure
			alerts = append(alerts, made)
		}
	}
	return alerts
}

func (f *failedChecks) text() string { return "has failed checks on #" + strconv.Itoa(f.Number) }

// stillFailIn is false once a row has another commit, or checks that no longer fail.
func (f *failedChecks) stillFailIn(row agent.Agent) bool {
	pr := row.PullRequest
	return pr == nil || pr.Commit == f.Commit && pr.Checks == agent.ChecksFailed
}
