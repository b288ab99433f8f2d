package sessions

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/statedir"
)

const (
	// version is the format's. Adding a field does not change it.
	version = 1
	// maxEnded bounds the closed sessions that are stored.
	maxEnded    = 300
	lockTimeout = 3 * time.Second
)

// Store is the file of sessions: a header, and then a line for each. It is safe for concurrent use.
type Store struct {
	stateDir string
	cache    fileio.Cache[*contents]
}

// NewStore returns the store in a state folder. Nothing is created until something is written.
func NewStore(stateDir string) *Store { return &Store{stateDir: stateDir} }

// Header is the first line of the file.
type Header struct {
	Version int `json:"version"`
	// Restored is the service manager, or else pid 1, under which lost sessions were last restored.
	Restored agent.Process `json:"restored,omitzero"`
}

// File is all that is stored.
type File struct {
	Header
	Sessions []*Session
}

type contents struct {
	Header
	lines []line
}

// line is decoded only when it is wanted, so that a list pays little for the sessions that run or are closed.
type line struct {
	id      agent.ID
	end     End
	session func() *Session // nil if it is damaged
}

func (st *Store) path() string { return statedir.Sessions.In(st.stateDir) }

func (st *Store) parse(data []byte, _ time.Time) (*contents, error) {
	c := &contents{Header: Header{Version: version}}
	first, rest, _ := bytes.Cut(data, []byte("\n"))
	// A damaged line costs only itself, even if it is the header.
	_ = json.Unmarshal(first, &c.Header)
	if c.Version != version {
		return nil, fmt.Errorf("%s has format version %d, but this reconciler reads version %d", st.path(), c.Version, version)
	}
	for text := range bytes.Lines(rest) {
		// A line starts with {"id":"ID","end":"END".
		quoted := bytes.SplitN(text, []byte(`"`), 9)
		if len(quoted) < 9 {
			continue
		}
		c.lines = append(c.lines, line{agent.ID(quoted[3]), End(quoted[7]), sync.OnceValue(func() *Session {
			s := &Session{}
			if json.Unmarshal(text, s) != nil || s.ID == "" {
				return nil
			}
			return s
		})})
	}
	return c, nil
}

// Some returns the sessions that wanted picks. Callers must not change them.
func (st *Store) Some(wanted func(agent.ID, End) bool) (found []*Session, err error) {
	c, err := st.cache.Load(st.path(), fileio.Large, st.parse)
	if fileio.Missing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return c.some(wanted), nil
}

func (c *contents) some(wanted func(agent.ID, End) bool) (found []*Session) {
	for _, l := range c.lines {
		if wanted(l.id, l.end) && l.session() != nil {
			found = append(found, l.session())
		}
	}
	return found
}

func every(agent.ID, End) bool { return true }

// All returns every session. Callers must not change them.
func (st *Store) All() ([]*Session, error) { return st.Some(every) }

// Update changes the file, with no other writer in between, and writes it to the disk if it differs.
// An error from change leaves it as it was.
func (st *Store) Update(change func(*File) error) error {
	lock, err := statedir.Lock(context.Background(), statedir.SessionsLock.In(st.stateDir), lockTimeout)
	if err != nil {
		return err
	}
	defer lock.Close()
	before, err := fileio.ReadOptional(st.path(), fileio.Large)
	if err != nil {
		return err
	}
	c, err := st.parse(before, time.Time{})
	if err != nil {
		return err
	}
	file := &File{c.Header, c.some(every)}
	if err := change(file); err != nil {
		return err
	}
	file.expire(time.Now())
	var after bytes.Buffer
	encoder := json.NewEncoder(&after)
	err = encoder.Encode(file.Header)
	for _, s := range file.Sessions {
		err = errors.Join(err, encoder.Encode(s))
	}
	if err != nil || bytes.Equal(before, after.Bytes()) {
		return err
	}
	leftovers, _ := filepath.Glob(filepath.Join(filepath.Dir(st.path()), "."+filepath.Base(st.path())+"[0-9]*"))
	for _, path := range leftovers {
		_ = os.Remove(path) // a writer was killed
	}
	return statedir.Write(st.path(), after.Bytes())
}

// expire puts the newest sessions first, and removes the old ones.
func (f *File) expire(now time.Time) {
	slices.SortStableFunc(f.Sessions, func(a, b *Session) int { return b.lastTime().Compare(a.lastTime()) })
	table, closed := process.NewTable(), 0
	f.Sessions = slices.DeleteFunc(f.Sessions, func(s *Session) bool {
		if s.End == Closed {
			closed++
		}
		if now.Sub(s.lastTime()) <= kept {
			return s.End == Closed && closed > maxEnded
		}
		_, gone := table.Verify(s.Run.Process)
		return gone != nil
	})
}

// settle stores the ends that can be told now. It reports whether one is still too recent to tell.
func (f *File) settle(exited []agent.Agent, now time.Time) (pending bool) {
	table := process.NewTable()
	for _, s := range f.Sessions {
		if s.End == Open && !s.HasExited(table) {
			continue
		}
		s.End, s.EndedAt = s.EndNow(table, exited, now), cmp.Or(s.EndedAt, agent.Stamp(now))
		if s.End == Lost && !s.Resumable() {
			s.End = Closed
		}
		pending = pending || s.End == Open
	}
	return pending
}
