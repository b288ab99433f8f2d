package app

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"reconciler/reconcile/agent"
)

// Job is a [Proposal] that runs in the background, for a view that looks at it now and then.
type Job struct {
	// Cancel stops it, unless the base has begun to move.
	Cancel context.CancelFunc
	// Ended is closed once its state is final.
	Ended chan struct{}

	mu       sync.Mutex
	state    JobState
	output   []byte
	showText bool
}

// JobState is how far a job is.
type JobState struct {
	Steps []string `json:"steps"`
	// Output is the last lines that hooks and checks have printed. They are held in memory only.
	Output []string `json:"output"`
	Done   bool     `json:"done"`
	Error  string   `json:"error,omitempty"`
	// Prompt is as from [PromptFor].
	Prompt string `json:"prompt,omitempty"`
}

// StartJob runs a proposal until it ends, or the context does.
func (b *Backend) StartJob(ctx context.Context, p Proposal) *Job {
	ctx, cancel := context.WithCancel(ctx)
	j := &Job{Cancel: cancel, Ended: make(chan struct{}), showText: b.Config.Privacy.ShowText}
	go func() {
		defer close(j.Ended)
		defer cancel()
		err := p.Run(ctx, Progress{Say: j.say, Output: j})
		j.mu.Lock()
		defer j.mu.Unlock()
		j.state.Done = true
		if err != nil && ctx.Err() != nil {
			j.state.Error = "it was cancelled"
		} else if err != nil {
			j.state.Error, j.state.Prompt = err.Error(), PromptFor(err)
		}
	}()
	return j
}

func (j *Job) say(line string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.state.Steps = append(j.state.Steps, agent.Printable(line))
}

// Write implements io.Writer. It keeps only the end.
func (j *Job) Write(data []byte) (int, error) {
	const kept = 16 << 10
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.showText {
		j.output = append(j.output, data...)
		j.output = j.output[max(0, len(j.output)-kept):]
	}
	return len(data), nil
}

// State returns a copy.
func (j *Job) State() JobState {
	const shownLines = 40
	j.mu.Lock()
	defer j.mu.Unlock()
	state := j.state
	state.Steps, state.Output = append([]string{}, state.Steps...), []string{}
	lines := slices.Collect(strings.Lines(string(j.output)))
	for _, line := range lines[max(0, len(lines)-shownLines):] {
		line = strings.TrimRight(line, "\r\n")
		line = line[strings.LastIndex(line, "\r")+1:] // a progress bar writes over itself
		state.Output = append(state.Output, agent.Printable(strings.ReplaceAll(ansi.Strip(line), "\t", "    ")))
	}
	return state
}
