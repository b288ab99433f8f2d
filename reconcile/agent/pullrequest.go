package agent

import "time"

// PullStatus is what is known of a branch's pull request. With [github] on, the zero value means that it has none.
type PullStatus struct {
	PullRequest *PullRequest `json:"pull_request,omitempty"`
	// PullRequestError says why it could not be read. A PullRequest beside it is from an earlier reading.
	PullRequestError string `json:"pull_request_error,omitempty"`
}

// PullRequest is a pull request on GitHub. It has no title, comment or log, which are prose.
type PullRequest struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	State  string `json:"state"`
	// Checks, FailedChecks and Review are set only while it is open or a draft.
	Checks string `json:"checks,omitempty"`
	Review string `json:"review,omitempty"`
	// Commit is its newest commit, which the checks belong to.
	Commit       string        `json:"commit"`
	FailedChecks []FailedCheck `json:"failed_checks,omitempty"`
	ReadAt       time.Time     `json:"read_at,omitzero"`
	// Old means that a later reading is overdue, or has failed.
	Old bool `json:"old,omitempty"`
}

// The values of a pull request's State, Checks and Review.
const (
	PullDraft  = "draft"
	PullOpen   = "open"
	PullMerged = "merged"
	PullClosed = "closed"

	ChecksPending = "pending"
	ChecksPassed  = "passed"
	ChecksFailed  = "failed"

	ReviewApproved         = "approved"
	ReviewChangesRequested = "changes_requested"
)

// FailedCheck has a name of one short line, and a link if the check gave a usable one.
type FailedCheck struct {
	Name string `json:"name"`
	URL  string `json:"url,omitempty"`
}

// ChecksFail reports whether the checks have failed, by a reading that is not old.
func (s PullStatus) ChecksFail() bool {
	return s.PullRequest != nil && s.PullRequest.Checks == ChecksFailed && !s.PullRequest.Old
}
