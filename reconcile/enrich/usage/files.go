package usage

import (
	"bufio"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/records"
	"reconciler/resources/catalogue"
)

type file struct {
	Path   string
	format *Format
	stamp  fileio.Stamp
}

// stampOf counts a database's write-ahead log as part of it.
func stampOf(path string, f *Format) (fileio.Stamp, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return fileio.Stamp{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return fileio.Stamp{}, &fs.PathError{Op: "read", Path: path, Err: fileio.ErrNotRegular}
	}
	s := fileio.StampOf(&stat)
	if f.Database && unix.Stat(path+"-wal", &stat) == nil {
		s.Size, s.Modified = s.Size+stat.Size, max(s.Modified, stat.Mtim.Nano())
	}
	return s, nil
}

// A Search visits the files of one format.
type Search struct {
	// These narrow the search, if they are set. Files are offered in the order of their paths.
	Wants, Enters func(path string) bool

	format      *Format
	visit       func(file)
	firstScopes map[string]Scope
	problems    []reconcile.SourceError
}

func (s *Search) fail(err error) {
	if !fileio.Missing(err) { // It was deleted meanwhile, or the tool has never run.
		s.problems = append(s.problems, reconcile.SourceError{Source: s.format.tool, Error: err.Error()})
	}
}

// visitAll visits every file that a report counts, once.
func visitAll(cfg *config.Config, formats Formats, visit func(file)) (problems []reconcile.SourceError) {
	visited := map[string]bool{}
	once := func(f file) {
		if !visited[f.Path] {
			visited[f.Path] = true
			visit(f)
		}
	}
	// An agent may have been given a folder that only its own environment, arguments or project name.
	hooked, _ := records.Open(cfg.Env.StateDir(), agent.Hooks).ListWithEnded() // the list reports a failure
	noted := records.ReadPlaces(cfg.Env.StateDir()).Transcripts
	here, _ := os.Getwd()
	for _, tool := range formats.Counted() {
		projects, transcripts := map[string]bool{here: true}, map[string]string{}
		for _, log := range noted {
			if log.Tool == tool {
				transcripts[log.Path] = log.Session
			}
		}
		for _, entry := range hooked {
			if entry.Tool == tool {
				projects[entry.Dir], transcripts[entry.Turn.Transcript] = true, entry.SessionID
				for _, session := range entry.Report.Sessions {
					projects[session.Dir] = true
				}
			}
		}
		for _, f := range formats.of(tool) {
			s := Search{format: f, visit: once, firstScopes: map[string]Scope{}}
			s.homes(cfg, f.Depth, slices.Sorted(maps.Keys(projects)))
			for path, id := range transcripts {
				if !visited[path] && filepath.IsAbs(path) && f.matches(path) {
					s.session(path, id)
				}
			}
			problems = append(problems, s.problems...)
		}
	}
	return problems
}

// session visits a transcript, and those of its subagents.
func (s *Search) session(transcript, id string) {
	if _, err := fileio.Stat(transcript); err != nil { // It is gone, hangs, or is in a sandbox.
		return
	}
	s.file(transcript)
	if s.format.Subagents != nil {
		narrowed := *s // it may set Wants and Enters
		s.format.Subagents(&narrowed, transcript, id)
		s.problems = narrowed.problems
	}
}

// homes searches where the catalogue says that the tool keeps its sessions.
func (s *Search) homes(cfg *config.Config, depth int, projects []string) {
	homes, errs := cfg.SessionDirs(catalogue.Lookup(s.format.tool), projects...)
	for _, err := range errs {
		s.fail(err)
	}
	for _, home := range homes {
		if info, err := os.Stat(home); err == nil && s.format.Database && !info.IsDir() {
			s.file(home)
		} else {
			s.Folder(home, depth)
		}
	}
}

// Folder searches dir, and depth levels below it.
func (s *Search) Folder(dir string, depth int) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		s.fail(err)
	}
	for _, entry := range entries {
		path := dir + "/" + entry.Name()
		switch {
		case !entry.IsDir() && s.format.matches(path):
			if s.Wants == nil || s.Wants(path) {
				s.file(path)
			}
		case depth > 0 && (entry.IsDir() || entry.Type() == fs.ModeSymlink) && entry.Name() != s.format.Skip:
			if s.Enters == nil || s.Enters(path) {
				s.Folder(path, depth-1)
			}
		}
	}
}

func (s *Search) file(path string) {
	if s.format.Database { // Its write-ahead log is beside the file that a link leads to.
		path = fileio.RealPath(path)
	}
	stamp, err := stampOf(path, s.format)
	if err != nil {
		s.fail(err)
		return
	}
	s.visit(file{path, s.format, stamp})
}

// FirstScope returns the scope after a file's first line, or zero if that cannot be read yet.
func (s *Search) FirstScope(path string) Scope {
	if known := s.firstScopes[path]; known.Session != "" {
		return known
	}
	opened, _, err := fileio.Open(path)
	if err != nil {
		return Scope{}
	}
	defer opened.Close()
	line, _ := bufio.NewReader(io.LimitReader(opened, fileio.Small)).ReadBytes('\n')
	r := Reader{file: file{Path: path, format: s.format}, emit: func(Response) {}}
	s.format.Line(&r, line)
	s.firstScopes[path] = r.Scope
	return r.Scope
}

// Fingerprint returns a number that changes when a file with usage does, or 0 if there is no such
// file. It opens no file and no database.
func Fingerprint(cfg *config.Config, formats Formats) uint64 {
	var sum Digest
	visitAll(cfg, formats, func(f file) { sum += newDigest(f.Path).Numbers(f.stamp.Size, f.stamp.Modified, f.stamp.Changed) })
	return uint64(sum)
}
