// Package view decides what every view shows of an agent: its words, group, figures and actions, and the
// counts of a list. Tables, `watch` and the status line draw these values, and the page gets them as JSON.
// It has no terminal code.
package view

import (
	"cmp"
	"path"
	"sort"
	"strings"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/agent"
)

// Row is an agent as `who --json` has it, with what that leaves for a view to say.
type Row struct {
	*agent.Agent
	Badge
	Group Group `json:"group"`
	// Depth counts the parents that it is listed under.
	Depth int `json:"depth,omitempty"`
	// Place is its repository and branch, or else its folder's name.
	Place string `json:"place,omitempty"`
	// Where is its terminal, such as "work:2".
	Where string `json:"where,omitempty"`
	// Context is how full its context is, such as "39%", or its size in a list where some window is not known.
	Context string `json:"context,omitempty"`
	Cost    string `json:"cost,omitempty"`
	// Doing is a working agent's activity without its time, such as "Bash ×6". Subject is that call's command
	// or file. It is prose, so only `watch` and the page set it.
	Doing   string `json:"doing,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Pull is its pull request.
	Pull Pull `json:"pull,omitzero"`
	// Remote means that it runs on another host, and so is read-only.
	Remote bool `json:"remote,omitempty"`
	// Actions are those that are of use now, without the ones that only a peek can offer.
	Actions []app.Verb `json:"actions,omitempty"`
}

// Group is a heading of a live view.
type Group string

// The groups, in their order.
const (
	NeedsYou Group = "Needs you"
	Unseen   Group = "Unseen"
	Others   Group = "Others"
)

func groupOf(a *agent.Agent) Group {
	switch {
	case a.NeedsPerson():
		return NeedsYou
	case a.Unseen:
		return Unseen
	}
	return Others
}

// RowOf returns an agent's row, as if it were listed alone.
func RowOf(a *agent.Agent) Row {
	row := Row{
		Agent: a, Badge: BadgeOf(a), Group: groupOf(a), Place: Place(a), Where: where(a.Terminal), Remote: IsRemote(a),
		Context: contextText(a.Usage), Cost: cost(a.Usage), Doing: doing(a.Activity), Pull: PullOf(a.PullStatus, a.PR),
	}
	for _, action := range actions {
		if action.useful != nil && !row.Remote && action.useful(a) {
			row.Actions = append(row.Actions, action.Verb)
		}
	}
	return row
}

// IsRemote reports whether an agent runs on another host.
func IsRemote(a *agent.Agent) bool { return a.Source == agent.Fleet.Name }

// Prefix returns what goes before a subagent's label.
func (r *Row) Prefix() string {
	if r.Depth == 0 {
		return ""
	}
	return strings.Repeat(" ", min(r.Depth, 4)-1) + "└ "
}

// Marks is what the user has done about the agent, where the state's word does not say it.
func (r *Row) Marks() string {
	var marks []string
	if r.Unseen && r.Word != "finished" && r.State != agent.Gone {
		marks = append(marks, "unseen")
	}
	if r.Muted {
		marks = append(marks, "muted")
	}
	return strings.Join(marks, " ")
}

// StateWithMarks is a row's state where there is room for a phrase, such as "failed unseen".
func (r *Row) StateWithMarks() string { return strings.TrimSpace(r.Text + " " + r.Marks()) }

// Place is an agent's repository and branch, such as "app · main", or else its folder's name.
func Place(a *agent.Agent) string {
	repo := cmp.Or(a.Worktree.RepoName(), a.Dir)
	if path.IsAbs(repo) {
		repo = path.Base(repo)
	}
	if repo != "" && a.Worktree.Branch != "" {
		repo += " · "
	}
	return agent.Printable(repo + a.Worktree.Branch)
}

// where is the terminal's label, or else its kind, tty and tmux pane. A question mark shows a guess.
func where(terminal agent.Terminal) string {
	text := cmp.Or(terminal.Label, strings.TrimSpace(terminal.Kind+" "+terminal.TTY+" "+terminal.Tmux))
	if terminal.Guessed {
		text += "?"
	}
	return text
}

// Section is a run of rows under one heading.
type Section struct {
	Group Group
	Rows  []Row
}

// Sections divides rows by their groups.
func Sections(rows []Row) (sections []Section) {
	for len(rows) > 0 {
		group := rows[0].Group
		end := sort.Search(len(rows), func(i int) bool { return rows[i].Group != group })
		sections, rows = append(sections, Section{group, rows[:end]}), rows[end:]
	}
	return sections
}
