package view

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/reconcile/agent"
)

func TestAPullRequestsWords(t *testing.T) {
	type words struct {
		Short, Text string
		Tone        Tone
		HasPrompt   bool
	}
	of := func(state, checks, review string, old bool) agent.PullStatus {
		return agent.PullStatus{PullRequest: &agent.PullRequest{Number: 7, State: state, Checks: checks, Review: review, Old: old}}
	}
	for _, c := range []struct {
		status   agent.PullStatus
		declared int
		want     words
	}{
		{agent.PullStatus{}, 0, words{}},
		{agent.PullStatus{}, 9, words{"#9", "#9", Resting, false}},
		{agent.PullStatus{PullRequestError: "offline"}, 0, words{"PR?", "not read", Quiet, false}},
		{of("open", "", "", false), 9, words{"#7", "#7 open", Resting, false}},
		{of("draft", "pending", "", false), 0, words{"#7 …", "#7 draft, checks pending", Working, false}},
		{of("open", "passed", "approved", false), 0, words{"#7 ✓", "#7 checks passed, approved", Finished, false}},
		{of("open", "passed", "changes_requested", false), 0, words{"#7 changes", "#7 checks passed, changes requested", Failed, false}},
		{of("open", "failed", "", false), 0, words{"#7 ✗", "#7 checks failed", Failed, true}},
		{of("open", "failed", "", true), 0, words{"#7 old", "#7 checks failed (old)", Quiet, false}},
		{of("merged", "", "", false), 0, words{"#7 merged", "#7 merged", Finished, false}},
	} {
		got := PullOf(c.status, c.declared)
		if diff := cmp.Diff(c.want, words{got.Short, got.Text, got.Tone, got.Prompt != ""}); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}
