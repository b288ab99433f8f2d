package usage

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/reconcile/agent"
)

// A Format says where a tool keeps one kind of file, and how to read it.
type Format struct {
	// The folders of the tool's sessions are searched Depth levels down, for names that match one of
	// Patterns. A pattern has at most one *.
	Depth    int
	Patterns []string
	// Within, if set, is a folder that the path must pass through. Skip is one that is not entered.
	Within, Skip string

	// One of these is set. Line gets each new line of a file. Whole reads the file itself.
	Line  func(r *Reader, line []byte)
	Whole func(ctx context.Context, r *Reader) error

	// Database means that one SQLite file holds every session.
	Database bool
	// SumOnly means that the file has a session's sum, but not when it was used. A report cannot count it.
	SumOnly bool

	// The rest is optional, and is for following a running session.

	// SessionDepth replaces Depth where only subagents are further down.
	SessionDepth int
	// ShortID returns the part of a session's id that its path has.
	ShortID func(id string) string
	// Subagents searches for the files of a session's subagents.
	Subagents func(s *Search, transcript, id string)
	// Tasks returns the task list that a line holds.
	Tasks func(line []byte) (agent.Tasks, bool)
	// TaskFiles lists files that hold a task, or a list of them under "todos".
	TaskFiles func(transcript, id string) []string

	tool string
}

// Formats has each tool's formats, by its name in the catalogue.
type Formats map[string][]Format

// Counted lists the tools whose usage a report can count.
func (f Formats) Counted() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(tool string) bool { return len(f[tool]) == 0 || f[tool][0].SumOnly })
}

func (f Formats) of(tool string) (formats []*Format) {
	for _, format := range f[tool] {
		format.tool = tool
		formats = append(formats, &format)
	}
	return formats
}

// ofFile returns the format of one of a tool's files, or nil.
func (f Formats) ofFile(tool, path string) *Format {
	for _, format := range f.of(tool) {
		if format.Database || format.matches(path) {
			return format
		}
	}
	return nil
}

func (f *Format) matches(path string) bool {
	name := filepath.Base(path)
	return (f.Within == "" || strings.Contains(path, "/"+f.Within+"/")) && slices.ContainsFunc(f.Patterns, func(pattern string) bool {
		prefix, suffix, wild := strings.Cut(pattern, "*")
		return name == pattern || wild && strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix)
	})
}

// names reports whether a path has a session's id in it.
func (f *Format) names(path, id string) bool {
	if f.ShortID != nil {
		id = f.ShortID(id)
	}
	return id != "" && strings.Contains(path, id)
}
