package agent

// State is what an agent is doing.
type State string

// The states. Gone appears only as the end of a transition.
const (
	NeedsInput State = "needs_input"
	Working    State = "working"
	Idle       State = "idle"
	Done       State = "done"
	Suspended  State = "suspended"
	Unknown    State = "unknown"
	Gone       State = "gone"
)

// States returns the states that a listed agent can be in, the most urgent first.
func States() []State { return []State{NeedsInput, Working, Idle, Done, Suspended, Unknown} }

// AtRest reports whether the state is one that follows a turn, and so may carry a LastTurn.
func (s State) AtRest() bool { return s == Idle || s == Done }

// WaitingFor is what an agent in NeedsInput is blocked on.
type WaitingFor string

// A Dialog is one that the user opened: it is shown, but raises no alert.
const (
	Permission WaitingFor = "permission"
	Question   WaitingFor = "question"
	Dialog     WaitingFor = "dialog"
)

// LastTurn is how an agent's latest turn ended.
type LastTurn string

// The ways in which a turn ends.
const (
	Completed   LastTurn = "completed"
	Interrupted LastTurn = "interrupted"
	Failed      LastTurn = "failed"
)

// Status is a state with its detail. Two equal values mean that nothing has changed.
type Status struct {
	State      State      `json:"state"`
	WaitingFor WaitingFor `json:"waiting_for,omitempty"`
	LastTurn   LastTurn   `json:"last_turn,omitempty"`
}

// NeedsPerson reports whether the agent is blocked on a person who may not have noticed.
func (s Status) NeedsPerson() bool { return s.State == NeedsInput && s.WaitingFor != Dialog }
