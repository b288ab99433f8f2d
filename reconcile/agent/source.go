package agent

// Source describes one kind of evidence: its name, its rank, and the traits that merging uses.
type Source struct {
	Name string
	// Priority decides which source supplies the state. The highest wins.
	Priority int
	// PerProcess means that the source has one entry for each process of the tool. It proves that
	// the process is an agent and, when that entry is dropped, that the process is none.
	PerProcess bool
	// EventDriven means that the source knows only the events that it was sent, so it can miss a change.
	EventDriven bool
	// CorrectsEvents means that the source wins over an EventDriven one that was updated earlier.
	CorrectsEvents bool
}

// The sources that all tools share. An observer that reads a tool's own live state declares its
// own, above Hooks: no hook fires when a permission is granted, and often none on Esc.
var (
	Declared    = Source{Name: "declared", Priority: 200}
	Hooks       = Source{Name: "hooks", Priority: 180, EventDriven: true}
	Logs        = Source{Name: "logs", Priority: 120, CorrectsEvents: true}
	Wrapper     = Source{Name: "wrapper", Priority: 20}
	ProcessScan = Source{Name: "process", Priority: 10, PerProcess: true}
	// Fleet is the source of other hosts' rows, which are never merged.
	Fleet = Source{Name: "fleet"}
)

// LivePriority is the priority of a source that reads an agent's own live state.
const LivePriority = 300
