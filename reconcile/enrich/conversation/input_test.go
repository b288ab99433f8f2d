package conversation

import "testing"

func TestAQuestionsSubjectIsNotItsChoices(t *testing.T) {
	call := Message{Input: []byte(`{"questions": [{"question": "Which colour?", "options": [{"label": "Green", "description": "Go"}]}]}`)}
	if got, want := call.subject(), "Which colour?"; got != want {
		t.Errorf("the subject is %q, want %q", got, want)
	}
}
