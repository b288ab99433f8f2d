package usage

import (
	"bufio"
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/system/fileio"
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

// visitAll visits every file that a report counts.
func visitAll(cfg *config.Config, formats Formats, visit func(file)) (problems []reconcile.SourceError) {
	for _, tool := range formats.Counted() {
		for _, f := range formats.of(tool) {
			s := Search{format: f, visit: visit}
			s.homes(cfg, f.Depth)
			problems = append(problems, s.problems...)
		}
	}
	return problems
}

// homes searches the folders where the catalogue says that the tool keeps its data.
func (s *Search) homes(cfg *config.Config, depth int) {
	homes, hung := cfg.FindData(catalogue.Lookup(s.format.tool))
	for _, err := range hung {
		s.fail(err)
	}
	for _, home := range homes {
		for _, folder := range s.format.Folders {
			s.Folder(filepath.Join(home, folder), depth)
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

// Locate returns the transcript or database of each session that it finds, by the tool's own ids.
// It lists the tool's folders, so use a path that a hook or an observer gave if there is one.
func Locate(cfg *config.Config, formats Formats, tool string, ids ...string) map[string]string {
	found := map[string]string{}
	var newest int64
	for _, f := range formats.of(tool) {
		s := Search{format: f}
		s.Wants = func(path string) bool {
			return f.Database || slices.ContainsFunc(ids, func(id string) bool { return f.names(path, id) })
		}
		s.visit = func(file file) {
			for _, id := range ids {
				// Each release channel has a database. A subagent's transcript has a longer path.
				if f.Database && file.stamp.Modified > newest || f.names(file.Path, id) && (found[id] == "" || len(file.Path) < len(found[id])) {
					found[id] = file.Path
				}
			}
			newest = max(newest, file.stamp.Modified)
		}
		s.homes(cfg, cmp.Or(f.SessionDepth, f.Depth))
	}
	return found
}

// Fingerprint returns a number that changes when a file with usage does, or 0 if there is no such
// file. It opens no file and no database.
func Fingerprint(cfg *config.Config, formats Formats) uint64 {
	var sum Digest
	visitAll(cfg, formats, func(f file) { sum += newDigest(f.Path).Numbers(f.stamp.Size, f.stamp.Modified, f.stamp.Changed) })
	return uint64(sum)
}
