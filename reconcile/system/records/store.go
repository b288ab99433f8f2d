package records

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
)

// Store is one source's folder of records.
type Store struct {
	Dir string

	listed *fileio.Cache[*Entry]
}

// Open returns the store of a source. Nothing is created until something is written.
func Open(stateDir string, source agent.Source) Store {
	return Store{filepath.Join(statedir.Records.In(stateDir), source.Name), &fileio.Cache[*Entry]{}}
}

// Outcome is what Update does with a record.
type Outcome int

// The outcomes.
const (
	Leave Outcome = iota
	Write
	Remove
	// End is Remove, but writers still see the record as [Record.Ended], and [Store.ListWithEnded]
	// lists it, until it is collected.
	End
)

// Update changes the record that a tool keeps under a key, with no other writer in between. A
// record that is missing or damaged reaches change with a Version of 0. The key is any text: only
// its hash becomes a file name.
func (s Store) Update(tool, key string, change func(*Record) Outcome) error {
	if err := agent.CheckTool(tool); err != nil {
		return err
	}
	return s.update(fileName(tool, key), func(e *Entry) Outcome { return change(&e.Record) })
}

func fileName(tool, key string) string { return tool + "." + string(agent.NewID(tool, key)) + ".json" }

// Tools returns the tools that keep a record under a key. It reads no record, and has no limit, so
// that a folder which has grown past the limit can still be emptied.
func (s Store) Tools(key string) ([]string, error) {
	files, err := os.ReadDir(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var tools []string
	for _, file := range files {
		if tool := toolOf(file.Name()); file.Name() == fileName(tool, key) {
			tools = append(tools, tool)
		}
	}
	return tools, err
}

// Has reports whether a tool keeps a record under a key.
func (s Store) Has(tool, key string) bool {
	_, err := os.Lstat(filepath.Join(s.Dir, fileName(tool, key)))
	return err == nil
}

func (s Store) update(name string, change func(*Entry) Outcome) error {
	unlock, err := s.lock(name)
	if err != nil {
		return err
	}
	defer unlock()
	entry := s.read(name)
	if entry.Fault != nil {
		if ended := s.read(name + endedSuffix); ended.Fault == nil {
			entry.Ended = &ended.Record
		}
	}
	outcome := change(entry)
	entry.Version = version
	switch outcome {
	case Write:
		return write(entry.Path, &entry.Record)
	case End:
		entry.Closed = true
		return errors.Join(remove(entry.Path), write(entry.Path+endedSuffix, &entry.Record))
	case Remove:
		return remove(entry.Path)
	default:
		return nil
	}
}

// List returns the records of the tools given, or of all tools. Callers must not change them.
func (s Store) List(tools ...string) ([]*Entry, error) { return s.list(false, tools) }

// ListWithEnded is List of all tools. It adds the records that [End] left, unless a new one has
// the same key. Those are Closed.
func (s Store) ListWithEnded() ([]*Entry, error) { return s.list(true, nil) }

func (s Store) list(withEnded bool, tools []string) ([]*Entry, error) {
	names, err := fileio.Names(s.Dir)
	entries := make([]*Entry, 0, len(names))
	for _, name := range names {
		current, ended := strings.CutSuffix(name, endedSuffix)
		if !strings.HasSuffix(current, ".json") || len(tools) > 0 && !slices.Contains(tools, toolOf(name)) {
			continue
		}
		if _, replaced := slices.BinarySearch(names, current); ended && (!withEnded || replaced) {
			continue
		}
		path := s.Dir + "/" + name
		entry, err := s.listed.Load(path, fileio.Small, func(data []byte, modified time.Time) (*Entry, error) {
			entry, err := decode(path, data, modified)
			return entry, fileio.MarkPartial(err, data, modified)
		})
		if ended && (err != nil || !entry.Closed) {
			continue
		}
		if err == nil {
			entries = append(entries, entry)
		} else if !errors.Is(err, fs.ErrNotExist) {
			entries = append(entries, faulty(path, time.Time{}, err))
		}
	}
	return entries, err
}

func (s Store) read(name string) *Entry {
	path := s.Dir + "/" + name
	data, modified, err := fileio.ReadInfo(path, fileio.Small)
	if err != nil {
		// The cause may pass, so its age decides when it is collected.
		if info, err := os.Lstat(path); err == nil {
			modified = info.ModTime()
		}
		return faulty(path, modified, err)
	}
	entry, err := decode(path, data, modified)
	if err != nil {
		return faulty(path, modified, err)
	}
	return entry
}

var errEmpty = errors.New("empty, as after a power cut")

func decode(path string, data []byte, modified time.Time) (*Entry, error) {
	if len(data) == 0 {
		return nil, fmt.Errorf("%s: %w", path, errEmpty)
	}
	entry := &Entry{Path: path, modified: modified}
	if err := json.Unmarshal(data, &entry.Record); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if entry.Version != version {
		return nil, fmt.Errorf("%s: format version %d, but this reconciler reads version %d", path, entry.Version, version)
	}
	entry.Tool = toolOf(path)
	return entry, nil
}

func faulty(path string, modified time.Time, fault error) *Entry {
	return &Entry{Record: Record{Tool: toolOf(path)}, Path: path, Fault: fault, modified: modified}
}

func toolOf(path string) string {
	tool, _, _ := strings.Cut(filepath.Base(path), ".")
	return tool
}
