package usage

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// A format says where a tool keeps one kind of file, and how to read it.
type format struct {
	tool string
	// homes lists the tool's folders. If it is empty, they are the catalogue's.
	homes []string
	// folders are searched within each home, depth levels down, for names that match one of patterns.
	folders  []string
	depth    int
	patterns []string
	// within, if set, is a folder that the path must pass through.
	within string

	// One of these is set.
	line  func(r *reader, line []byte)
	whole func(ctx context.Context, r *reader) error

	// tasks, if set, returns the task list that a line holds.
	tasks func(line []byte) (agent.Tasks, bool)

	database bool
}

func formats() []*format {
	logs := []string{"*.jsonl"}
	return []*format{
		{tool: "claude", folders: []string{"projects"}, depth: 6, patterns: []string{"*.jsonl", "calls.jsonl.record"}, line: readClaude, tasks: claudeTasks},
		{tool: "codex", folders: []string{"sessions", "archived_sessions"}, depth: 3, patterns: []string{"*.jsonl", "*.jsonl.zst"}, line: readCodex, tasks: codexTasks},
		{tool: "opencode", homes: []string{"$XDG_DATA_HOME/opencode"}, folders: []string{"."}, patterns: []string{"opencode*.db"}, whole: readOpenCode, database: true},
		{tool: "kilo", homes: []string{"$XDG_DATA_HOME/kilo"}, folders: []string{"."}, patterns: []string{"kilo*.db"}, whole: readOpenCode, database: true},
		{tool: "pi", folders: []string{"sessions"}, depth: 4, patterns: logs, line: readPi},
		{tool: "gemini", folders: []string{"tmp"}, depth: 3, within: "chats", patterns: logs, line: readGemini, tasks: geminiTasks},
		{tool: "gemini", folders: []string{"tmp"}, depth: 3, within: "chats", patterns: []string{"*.json"}, whole: readGeminiDocument},
		{tool: "qwen", folders: []string{"projects"}, depth: 2, within: "chats", patterns: logs, line: readQwen},
		{tool: "kimi", homes: []string{"$KIMI_CODE_HOME", "~/.kimi-code"}, folders: []string{"sessions"}, depth: 4, patterns: []string{"wire.jsonl"}, line: readKimi},
		{tool: "grok", homes: []string{"$GROK_HOME", "~/.grok"}, folders: []string{"sessions"}, depth: 2, patterns: []string{"usage.json"}, whole: readGrok},
		{tool: "cline", homes: []string{"$CLINE_DATA_DIR", "$CLINE_DIR/data", "~/.cline/data"}, folders: []string{"sessions"}, depth: 1, patterns: []string{"*.messages.json"}, whole: readCline},
	}
}

// liveFormats adds the files that tell a session's sum, but not when it was used. A report cannot use those.
func liveFormats() []*format {
	return append(formats(), &format{
		tool: "droid", folders: []string{"sessions"}, depth: 1,
		patterns: []string{"*.settings.json"}, whole: readDroid,
	})
}

// Tools lists the tools whose usage can be read.
func Tools() []string {
	var tools []string
	for _, f := range formats() {
		tools = append(tools, f.tool)
	}
	return slices.Compact(tools)
}

// A Problem is a file or folder that could not be read.
type Problem struct {
	Source string `json:"source"` // the tool, or "index"
	Error  string `json:"error"`
}

type file struct {
	path   string
	format *format
	stamp  fileio.Stamp
}

// stampOf counts a database's write-ahead log as part of it.
func stampOf(path string, f *format) (fileio.Stamp, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return fileio.Stamp{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return fileio.Stamp{}, &fs.PathError{Op: "read", Path: path, Err: fileio.ErrNotRegular}
	}
	s := fileio.StampOf(&stat)
	if f.database && unix.Stat(path+"-wal", &stat) == nil {
		s.Size, s.Modified = s.Size+stat.Size, max(s.Modified, stat.Mtim.Nano())
	}
	return s, nil
}

// A search visits the files that hold usage.
type search struct {
	visit func(file)
	// These narrow the search, if they are set.
	wants, enters func(path string) bool

	problems []Problem
}

func (s *search) fail(f *format, err error) {
	if !fileio.Missing(err) { // It was deleted meanwhile, or the tool has never run.
		s.problems = append(s.problems, Problem{f.tool, err.Error()})
	}
}

func (s *search) all(cfg *config.Config) {
	for _, f := range formats() {
		s.format(cfg, f)
	}
}

func (s *search) format(cfg *config.Config, f *format) {
	for _, home := range s.homes(cfg, f) {
		for _, folder := range f.folders {
			s.folder(f, filepath.Join(home, folder), f.depth)
		}
	}
}

func (s *search) homes(cfg *config.Config, f *format) []string {
	tool := &catalogue.Tool{Home: catalogue.Home{Dirs: f.homes}}
	if f.homes == nil {
		tool = catalogue.Lookup(f.tool)
	}
	homes, hung := cfg.FindRoots(tool)
	for _, err := range hung {
		s.fail(f, err)
	}
	return homes
}

func (s *search) folder(f *format, dir string, depth int) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		s.fail(f, err)
	}
	for _, entry := range entries {
		path := dir + "/" + entry.Name()
		switch {
		case !entry.IsDir() && f.matches(path):
			if s.wants == nil || s.wants(path) {
				s.file(f, path)
			}
		case depth > 0 && (entry.IsDir() || entry.Type() == fs.ModeSymlink) && entry.Name() != "tool-results":
			if s.enters == nil || s.enters(path) {
				s.folder(f, path, depth-1)
			}
		}
	}
}

func (s *search) file(f *format, path string) {
	if stamp, err := stampOf(path, f); err != nil {
		s.fail(f, err)
	} else {
		s.visit(file{path, f, stamp})
	}
}

func (f *format) matches(path string) bool {
	name := filepath.Base(path)
	return (f.within == "" || strings.Contains(path, "/"+f.within+"/")) && slices.ContainsFunc(f.patterns, func(pattern string) bool {
		prefix, suffix, wild := strings.Cut(pattern, "*")
		return name == pattern || wild && strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix)
	})
}

// Fingerprint returns a number that changes when a file with usage does, or 0 if there is no such
// file. It opens no file and no database.
func Fingerprint(cfg *config.Config) uint64 {
	var sum digest
	s := search{visit: func(f file) { sum += newDigest(f.path).numbers(f.stamp.Size, f.stamp.Modified, f.stamp.Changed) }}
	s.all(cfg)
	return uint64(sum)
}
