package view

import (
	"slices"
	"strconv"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/pulls"
)

// Pull is a branch's pull request in the words that every view uses. It is zero if there is none.
type Pull struct {
	// Short fits a narrow column, such as "#7 ✗". Text is a phrase, such as "#7 checks failed, approved".
	Short string `json:"short"`
	Text  string `json:"text"`
	Tone  Tone   `json:"tone"`
	// Note says how old it is, or why it could not be read.
	Note string `json:"note,omitempty"`
	URL  string `json:"url,omitempty"`
	// Prompt is what [app.SendChecks] would send, for an agent that has to be given it by hand.
	Prompt string `json:"prompt,omitempty"`
}

// PullOf gives the words for a status. declared is the number that the agent's own source gave, or 0.
func PullOf(status agent.PullStatus, declared int) Pull {
	pr := status.PullRequest
	if pr == nil {
		return missingPull(status.PullRequestError, declared)
	}
	number := "#" + strconv.Itoa(pr.Number)
	sign, tone := pullSign(pr)
	pull := Pull{Short: strings.TrimSpace(number + " " + sign), Text: number + " " + pullWords(pr), Tone: tone, URL: pr.URL}
	if status.ChecksFail() {
		pull.Prompt = pulls.Prompt(pr)
	}
	if pr.Old {
		pull.Short, pull.Text, pull.Tone = number+" old", pull.Text+" (old)", Quiet
		pull.Note = "last read " + pr.ReadAt.Local().Format("Jan 2 15:04") + "; " + status.PullRequestError
	}
	return pull
}

func missingPull(cause string, declared int) Pull {
	var pull Pull
	if cause != "" {
		pull = Pull{Short: "PR?", Text: "not read", Tone: Quiet, Note: cause}
	}
	if declared != 0 {
		number := "#" + strconv.Itoa(declared)
		pull.Short, pull.Text, pull.Tone = number, strings.TrimSpace(number+" "+pull.Text), Resting
	}
	return pull
}

func pullWords(pr *agent.PullRequest) string {
	words := []string{pr.State}
	if pr.Checks != "" {
		words = append(words, "checks "+pr.Checks)
	}
	if pr.Review != "" {
		words = append(words, strings.ReplaceAll(pr.Review, "_", " "))
	}
	if pr.State == agent.PullOpen && len(words) > 1 {
		words = slices.Delete(words, 0, 1)
	}
	return strings.Join(words, ", ")
}

// pullSign is what matters most about a pull request.
func pullSign(pr *agent.PullRequest) (string, Tone) {
	switch {
	case pr.State == agent.PullMerged:
		return pr.State, Finished
	case pr.State == agent.PullClosed:
		return pr.State, Quiet
	case pr.Checks == agent.ChecksFailed:
		return "✗", Failed
	case pr.Review == agent.ReviewChangesRequested:
		return "changes", Failed
	case pr.Checks == agent.ChecksPending:
		return "…", Working
	case pr.Checks == agent.ChecksPassed:
		return "✓", Finished
	}
	return "", Resting
}

// PullNotes says, once for each cause, why some pull requests are missing or old.
func PullNotes(statuses []agent.PullStatus) (notes []string) {
	for _, status := range statuses {
		note := "Pull requests not read: " + status.PullRequestError
		if status.PullRequestError != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}
