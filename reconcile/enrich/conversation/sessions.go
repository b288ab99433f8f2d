package conversation

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// Session is a conversation that a tool has stored.
type Session struct {
	Tool string
	// ID is the tool's own. Parent is the id of the session that started this one as a subagent.
	ID, Parent string
	// Path is its transcript, or the database that holds it.
	Path string
	// Modified is no earlier than its last message.
	Modified time.Time
	// Subagents are those that it started, and theirs.
	Subagents []Session
}

// About is what a session's files say of it, other than prose.
type About struct {
	// Name is one that the user gave it. Repo is the origin's owner/name.
	Name, Dir, Repo, Branch string
	StartedAt, UpdatedAt    time.Time
}

// Describe reads both ends of a session. UpdatedAt is zero if nothing has been said in it.
func (r Reader) Describe(src *Source, s Session) (about About) {
	if r.About != nil {
		about = r.About(src, s)
	}
	src.Hurried = true
	for record := range r.Records(src, s) {
		if len(record.Messages) > 0 {
			last := record.Messages[len(record.Messages)-1]
			about.UpdatedAt = cmp.Or(last.Time, record.Time, s.Modified)
			about.Dir, about.Branch = cmp.Or(about.Dir, record.Dir), cmp.Or(record.Branch, about.Branch)
			break
		}
	}
	about.Name = agent.CleanName(about.Name)
	about.StartedAt, about.UpdatedAt = agent.Stamp(cmp.Or(about.StartedAt, about.UpdatedAt)), agent.Stamp(about.UpdatedAt)
	return about
}

// Lister collects the sessions of one tool.
type Lister struct {
	*Source
	// Wanted, if it is set, is the id of the only session that is needed.
	Wanted string

	tool  string
	found map[string]Session
}

// Add adds a session. Of two with one id, the one that was written last counts.
func (l *Lister) Add(s Session) {
	if s.ID == "" || l.Wanted != "" && s.ID != l.Wanted {
		return
	}
	if s.Modified.IsZero() {
		info, err := os.Stat(s.Path)
		if err != nil {
			l.Fail(s.Path, err)
			return
		}
		s.Modified = info.ModTime()
	}
	s.Tool = l.tool
	if earlier, repeated := l.found[s.ID]; !repeated || s.Modified.After(earlier.Modified) {
		l.found[s.ID] = s
	}
}

// Files returns the files in dir, and up to depth folders below it, whose names match one of the patterns.
func (s *Source) Files(dir string, depth int, patterns ...string) (paths []string) {
	entries, err := os.ReadDir(dir)
	s.Fail(dir, err)
	for _, entry := range entries {
		matches := slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := filepath.Match(pattern, entry.Name())
			return matched
		})
		switch {
		case matches && !entry.IsDir():
			paths = append(paths, dir+"/"+entry.Name())
		case depth > 0 && (entry.IsDir() || entry.Type() == fs.ModeSymlink):
			paths = append(paths, s.Files(dir+"/"+entry.Name(), depth-1, patterns...)...)
		}
	}
	return paths
}

// list looks wherever the tool keeps sessions. projects are folders whose own settings may name such a place.
func (r Reader) list(src *Source, cfg *config.Config, tool, wanted string, projects []string) map[string]Session {
	l := Lister{Source: src, Wanted: wanted, tool: tool, found: map[string]Session{}}
	if r.Sessions == nil {
		return l.found
	}
	dirs, errs := cfg.SessionDirs(catalogue.Lookup(tool), projects...)
	src.errs = append(src.errs, errs...)
	for _, dir := range dirs {
		r.Sessions(&l, dir)
	}
	return l.found
}

// Locate returns an agent's session. Its path is empty if nothing has been stored yet.
func (r Reader) Locate(src *Source, cfg *config.Config, a agent.Agent) Session {
	s := Session{Tool: a.Tool, ID: a.SessionID()}
	if r.Records == nil {
		return s
	}
	s.Path = Find(cfg, a)
	_, err := fileio.Stat(s.Path)
	if err == nil && r.Rows == nil && (r.IsTranscript == nil || r.IsTranscript(s.Path)) {
		return s
	}
	s.Path = ""
	if s.ID == "" {
		return s
	}
	stored, found := r.list(src, cfg, a.Tool, s.ID, []string{a.Dir})[s.ID]
	if found {
		return stored
	}
	return s
}

// Readers has each tool's reader, by its name in the catalogue.
type Readers map[string]Reader

// Sessions lists the stored sessions of some tools, or of all, the last written first. The listed agents
// add the transcripts that are in none of the usual places.
func (readers Readers) Sessions(src *Source, cfg *config.Config, tools []string, listed []agent.Agent) (sessions []Session) {
	for _, tool := range slices.Sorted(maps.Keys(readers)) {
		if len(tools) > 0 && !slices.Contains(tools, tool) {
			continue
		}
		here, _ := os.Getwd()
		projects := []string{here}
		for _, a := range listed {
			if a.Tool == tool && !slices.Contains(projects, a.Dir) {
				projects = append(projects, a.Dir)
			}
		}
		l := Lister{Source: src, tool: tool, found: readers[tool].list(src, cfg, tool, "", projects)}
		for _, a := range listed {
			if _, found := l.found[a.SessionID()]; a.Tool == tool && !found && !a.PartOfTurn && readers[tool].Rows == nil && readers[tool].IsTranscript == nil {
				l.Add(Session{ID: a.SessionID(), Path: Find(cfg, a)})
			}
		}
		sessions = append(sessions, families(l.found)...)
	}
	slices.SortFunc(sessions, func(a, b Session) int { return cmp.Or(b.Modified.Compare(a.Modified), cmp.Compare(a.ID, b.ID)) })
	return sessions
}

// families moves each subagent's session under the one that a person began.
func families(found map[string]Session) []Session {
	const maxDepth = 16 // a damaged file could make a loop
	tops := map[string]Session{}
	for _, id := range slices.Sorted(maps.Keys(found)) {
		topID := id
		for range maxDepth {
			if _, stored := found[found[topID].Parent]; stored {
				topID = found[topID].Parent
			}
		}
		top, begun := tops[topID]
		if !begun {
			top = found[topID]
		}
		if id != topID {
			top.Subagents = append(top.Subagents, found[id])
		}
		tops[topID] = top
	}
	return slices.Collect(maps.Values(tops))
}

// Stamp changes when the session may have.
func (r Reader) Stamp(s Session) [2]fileio.Stamp {
	if r.Rows != nil {
		return [2]fileio.Stamp{fileio.StampAt(s.Path), fileio.StampAt(s.Path + "-wal")}
	}
	return [2]fileio.Stamp{fileio.StampAt(s.Path)}
}
