package control

import (
	"slices"

	"reconciler/reconcile/enrich/conversation"
)

// Answer is a person's answer to one request. Set exactly one of Approve, Deny and Replies.
type Answer struct {
	// Request is the id of the request that was shown.
	Request string `json:"request"`
	// Approve allows it this once.
	Approve bool `json:"approve,omitempty"`
	// Deny refuses it. Message, if any, tells the agent why.
	Deny    bool   `json:"deny,omitempty"`
	Message string `json:"message,omitempty"`
	// Replies has one entry for each question.
	Replies []Reply `json:"replies,omitempty"`
}

// Reply answers one question, with choices (counted from 1) or with text.
type Reply struct {
	Choices []int  `json:"choices,omitempty"`
	Text    string `json:"text,omitempty"`
}

// Decision is an answer that has been checked against its request.
type Decision struct {
	Request string `json:"request"`
	// Approve is false for a denial, so a field that goes missing approves nothing.
	Approve bool   `json:"approve"`
	Message string `json:"message,omitempty"`
	// Answers holds the labels or the text for each question.
	Answers [][]string `json:"answers,omitempty"`
}

// Check returns [ErrInvalid] for an answer that would fit no request.
func (a Answer) Check() error {
	switch {
	case a.Approve && a.Deny, (a.Approve || a.Deny) == (len(a.Replies) > 0):
		return invalidf("approve, deny or reply, and only one of them")
	case a.Message != "" && !a.Deny:
		return invalidf("a message goes only with a denial")
	}
	return nil
}

func (a Answer) decide(request conversation.Call) (Decision, error) {
	decided := Decision{Request: request.ID, Approve: !a.Deny}
	err := a.Check()
	switch questions := request.Questions(); {
	case err != nil:
	case a.Message != "":
		decided.Message, err = cleanText("message", a.Message)
	case a.Deny:
	case request.Kind != KindQuestion && !a.Approve:
		err = invalidf("this request is no question: approve or deny it")
	case request.Kind != KindQuestion:
	case a.Approve:
		err = invalidf("this request is a question: give a choice or text")
	case len(a.Replies) != len(questions):
		err = invalidf("this request needs one reply for each question: %d, not %d", len(questions), len(a.Replies))
	default:
		decided.Answers = make([][]string, len(questions))
		for i := 0; i < len(questions) && err == nil; i++ {
			decided.Answers[i], err = a.Replies[i].labels(questions[i])
		}
	}
	return decided, err
}

func (r Reply) labels(question conversation.Question) ([]string, error) {
	switch {
	case len(r.Choices) == 0:
		text, err := cleanText("reply", r.Text)
		return []string{text}, err
	case r.Text != "":
		return nil, invalidf("a question takes choices or text, not both")
	case len(r.Choices) > 1 && !question.Multiple && !question.MultiSelect:
		return nil, invalidf("this question takes one choice")
	}
	var labels []string
	for _, choice := range slices.Compact(slices.Sorted(slices.Values(r.Choices))) {
		if choice < 1 || choice > len(question.Options) {
			return nil, invalidf("there is no choice %d: the question has %d, counted from 1", choice, len(question.Options))
		}
		labels = append(labels, question.Options[choice-1].Label)
	}
	return labels, nil
}
