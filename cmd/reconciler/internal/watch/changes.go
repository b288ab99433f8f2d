package watch

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

const (
	// repoRefresh is how often all of a repository's checkouts are read while an agent works in one.
	repoRefresh = 30 * time.Second
	// checkoutRefresh is how often the selected checkout is read while its agent works. Otherwise it is read
	// checkoutReads times after the user was last here, less and less often. After that an idle view starts no git.
	checkoutRefresh, checkoutReads = 8 * time.Second, 4
)

// gitReadings is what git last said. Files can change at any time, so each reading is shown with its time.
type gitReadings struct {
	checkouts  map[string]reading               // by path
	collisions map[string][]checkouts.Collision // by path
	// edits counts, for each repository, the changes that were found in it while no agent worked.
	edits map[string]int
	// visit is when the user was last here, to within repoRefresh.
	visit time.Time
	slots chan struct{}
}

type reading struct {
	*checkouts.Checkout
	at time.Time
}

type (
	repoMsg struct {
		checkouts.Activity
		at time.Time
	}
	checkoutMsg struct {
		reading
		repo    string
		working bool
	}
)

func newGitReadings() gitReadings {
	return gitReadings{
		checkouts: map[string]reading{}, collisions: map[string][]checkouts.Collision{}, edits: map[string]int{},
		slots: make(chan struct{}, 2),
	}
}

func (g *gitReadings) noteUser(now time.Time) {
	if now.Sub(g.visit) > repoRefresh {
		g.visit = now
	}
}

func (g *gitReadings) addRepo(msg repoMsg) {
	for _, c := range msg.Checkouts {
		g.collisions[c.Path] = checkouts.Involving(msg.Collisions, c.Path)
		if msg.at.After(g.checkouts[c.Path].at) {
			g.checkouts[c.Path] = reading{c, msg.at}
		}
	}
}

func (g *gitReadings) addCheckout(msg checkoutMsg) {
	old, known := g.checkouts[msg.Path]
	if known && !msg.working && !reflect.DeepEqual(old.Changes, msg.Changes) {
		g.edits[msg.repo]++ // so that its collisions are found again
	}
	if msg.at.After(old.at) {
		g.checkouts[msg.Path] = msg.reading
	}
}

func (g *gitReadings) keepOnly(paths map[string]bool) {
	maps.DeleteFunc(g.checkouts, func(path string, _ reading) bool { return !paths[path] })
	maps.DeleteFunc(g.collisions, func(path string, _ []checkouts.Collision) bool { return !paths[path] })
}

// collisionsOf returns an agent's collisions, the most serious first.
func (g *gitReadings) collisionsOf(a agent.Agent) []checkouts.Collision {
	if a.State == agent.Done || a.State == agent.Gone {
		return nil
	}
	return g.collisions[a.Worktree.Path]
}

// gitPolls read the repositories of the visible rows when a turn begins or ends in them, or an agent
// comes or goes. They read the selected checkout more often.
func (m *model) gitPolls() (wanted []poll) {
	byRepo := map[string][]agent.Agent{}
	for _, row := range m.followed() {
		if row.Worktree.Path != "" {
			byRepo[row.Worktree.Repo] = nil
		}
	}
	a, _ := m.list.selection()
	if m.pane.drawn && a.Worktree.Path != "" {
		byRepo[a.Worktree.Repo] = nil
		wanted = append(wanted, m.checkoutPoll(a))
	}
	for i := range m.latest.local {
		a := &m.latest.local[i]
		agents, shown := byRepo[a.Worktree.Repo]
		if shown && a.Worktree.Path != "" {
			byRepo[a.Worktree.Repo] = append(agents, *a)
		}
	}
	for repo, agents := range byRepo {
		wanted = append(wanted, m.repoPoll(repo, agents))
	}
	return wanted
}

func (m *model) repoPoll(repo string, agents []agent.Agent) poll {
	type repoKey struct {
		repo, agents string
		edits        int
		visit        time.Time
	}
	p := pace{delay: 200 * time.Millisecond, shortest: repoRefresh, longest: repoRefresh, reads: 1, slots: m.git.slots}
	states := make([]string, len(agents))
	for i, a := range agents {
		state := a.State
		if state == agent.NeedsInput {
			state = agent.Working
		}
		if a.State == agent.Working {
			p.reads = 0
		}
		states[i] = string(a.ID) + string(state) + a.Worktree.Path + a.Worktree.Branch
	}
	slices.Sort(states)
	return poll{[2]any{repoKey{repo, strings.Join(states, "\n"), m.git.edits[repo], m.git.visit}, p.reads}, func(ctx context.Context) tea.Msg {
		at := time.Now()
		return repoMsg{m.checkouts.Active(ctx, agents), at}
	}, p}
}

func (m *model) checkoutPoll(a agent.Agent) poll {
	type checkoutKey struct {
		moment
		path  string
		visit time.Time
	}
	p := pace{delay: 100 * time.Millisecond, shortest: checkoutRefresh, longest: repoRefresh, slows: true, reads: checkoutReads}
	working := a.State == agent.Working
	if working {
		p.longest, p.reads = checkoutRefresh, 0
	}
	agents := append([]agent.Agent{a}, m.latest.local...)
	return poll{checkoutKey{momentOf(a), a.Worktree.Path, m.git.visit}, func(ctx context.Context) tea.Msg {
		at := time.Now()
		return checkoutMsg{reading{m.checkouts.Checkout(ctx, a.Worktree.Path, agents...), at}, a.Worktree.Repo, working}
	}, p}
}

// changeFacts sums up an agent's checkout, and names its collisions.
func (m *model) changeFacts(a agent.Agent, width int) []line {
	r, known := m.git.checkouts[a.Worktree.Path]
	switch {
	case a.Worktree.Path == "":
		return nil
	case !known:
		return fact("changes", faint("…"), width)
	}
	lines := fact("changes", table.Cell{Text: table.CheckoutChanges(r.Checkout)}, width)
	asOf := "as of " + clock(r.at, m.now)
	last := &lines[len(lines)-1]
	if last.width()+len(asOf)+2 < width {
		*last = append(*last, faint("  "+asOf))
	} else {
		lines = append(lines, fact("", faint(asOf), width)...)
	}
	for _, c := range m.git.collisionsOf(a) {
		lines = append(lines, fact(string(c.Kind), table.Cell{Text: m.collisionText(a, c), Style: table.CollisionStyle(c.Kind)}, width)...)
	}
	return lines
}

// collisionText names the other agents of a collision, and its first files.
func (m *model) collisionText(a agent.Agent, c checkouts.Collision) string {
	const most = 3
	firstOf := func(texts []string) string {
		if len(texts) > most {
			return fmt.Sprintf("%s and %d more", strings.Join(texts[:most], ", "), len(texts)-most)
		}
		return strings.Join(texts, ", ")
	}
	if c.Base != "" {
		return agent.Printable("with its base " + c.Base + " in " + firstOf(c.Files))
	}
	var others []string
	for i := range m.latest.local {
		other := &m.latest.local[i]
		opposite := c.Kind == checkouts.Shared || other.Worktree.Path != a.Worktree.Path
		if other.Host == a.Host && other.ID != a.ID && opposite && slices.Contains(c.Agents, other.ID) {
			others = append(others, other.Label)
		}
	}
	if c.Kind == checkouts.Shared {
		return "checkout with " + firstOf(others)
	}
	return agent.Printable("with " + firstOf(others) + " in " + firstOf(c.Files))
}

// files lists the changed files, and marks those that collide.
func (m *model) files(a agent.Agent, width int) (lines []line) {
	r := m.git.checkouts[a.Worktree.Path]
	if r.Checkout == nil || r.Changes == nil {
		return nil
	}
	kinds := map[string]checkouts.Kind{}
	for _, c := range slices.Backward(m.git.collisionsOf(a)) {
		for _, file := range c.Files {
			kinds[file] = c.Kind
		}
	}
	for _, file := range r.Files {
		state, note := faint("   "), table.Cell{}
		if file.Uncommitted {
			state = table.Cell{Text: " * ", Style: accent}
		}
		if kind, collides := kinds[file.Path]; collides {
			note = table.Cell{Text: " " + string(kind), Style: table.CollisionStyle(kind)}
		}
		counts := line{note}
		if file.Added+file.Removed > 0 {
			counts = line{{Text: fmt.Sprintf(" +%d", file.Added), Style: table.Green}, {Text: fmt.Sprintf(" -%d", file.Removed), Style: table.Red}, note}
		}
		name := truncateLeft(joinWords(" → ", file.From, file.Path), width-4-counts.width())
		lines = append(lines, append(line{state, {Text: name}}, counts...))
	}
	if r.MoreFiles > 0 {
		lines = append(lines, line{faint(fmt.Sprintf("   and %d more", r.MoreFiles))})
	}
	return lines
}

// changesPage is all that an agent's checkout has changed.
func (m *model) changesPage(a agent.Agent, width int) []line {
	if a.Worktree.Path == "" {
		return paragraph("It is in no git checkout on this machine.", table.Faint, width)
	}
	lines := m.changeFacts(a, width)
	r := m.git.checkouts[a.Worktree.Path]
	switch {
	case r.Checkout == nil:
	case r.Changes == nil && r.Err != nil:
		lines = append(lines, paragraph(r.Err.Error(), table.Red, width)...)
	case r.Changes != nil && r.Base != "":
		base := r.Base
		if r.Merged && r.Ahead > 0 {
			base += ", which has these commits"
		} else if r.Behind > 0 {
			base += ", " + table.Count(r.Behind, "commit") + " further on"
		}
		lines = append(lines, fact("base", table.Cell{Text: base}, width)...)
	}
	return stack(lines, m.files(a, width))
}
