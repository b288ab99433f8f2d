// Package search finds the sessions that mention a text or changed a file. It keeps no index: it scans each
// session's bytes, and decodes only those that may match.
//
// This package handles prose. It returns that to its caller, and writes it nowhere.
package search

import (
	"cmp"
	"context"
	"iter"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"reconciler/reconcile/enrich/conversation"
)

// Query says which sessions are wanted. Its zero value finds all.
type Query struct {
	Text string
	// File is a clean path. See isFile.
	File string
	// Since and Until bound the time of what matches.
	Since, Until time.Time
}

// Hit is a session that was found, or one that could not be read.
type Hit struct {
	conversation.Session
	conversation.About
	// Matches are the latest ones, in their order. MoreMatches says that there are earlier ones.
	Matches     []Match
	MoreMatches bool
	// Found is false for a hit that only has errors.
	Found  bool
	Errors []error
}

const (
	maxMatches = 5
	maxWorkers = 8
	// bufferSize fits the processor's cache.
	bufferSize = 128 << 10
)

// Run yields the hits among sessions, which must have the last written first. Each comes as soon as no
// session that is left can be newer.
func Run(ctx context.Context, readers conversation.Readers, sessions []conversation.Session, q Query) iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		var held []Hit
		next := 0
		for hit := range examineAll(ctx, readers, sessions, q) {
			next++
			if hit.Found || len(hit.Errors) > 0 {
				at, _ := slices.BinarySearchFunc(held, hit, newestFirst)
				held = slices.Insert(held, at, hit)
			}
			for len(held) > 0 && (next == len(sessions) || !held[0].Found || !held[0].UpdatedAt.Before(sessions[next].Modified)) {
				if !yield(held[0]) {
					return
				}
				held = held[1:]
			}
		}
	}
}

// newestFirst puts errors before all sessions, since they need not wait.
func newestFirst(a, b Hit) int {
	switch {
	case a.Found == b.Found:
		return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), cmp.Compare(a.ID, b.ID))
	case a.Found:
		return 1
	}
	return -1
}

// examineAll yields a hit for every session, in their order.
func examineAll(ctx context.Context, readers conversation.Readers, sessions []conversation.Session, q Query) iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		results := make([]chan *Hit, len(sessions))
		for i := range results {
			results[i] = make(chan *Hit, 1)
		}
		shared := &shared{Query: q, readers: readers, filter: newPrefilter(q.Text)}
		if q.File != "" && shared.filter == nil {
			shared.filter = newPrefilter(filepath.Base(q.File))
		}
		var taken atomic.Int64
		for range min(runtime.GOMAXPROCS(0), maxWorkers) {
			go func() {
				w := worker{shared, conversation.NewSource(ctx), make([]byte, bufferSize)}
				defer w.src.Close()
				for i := taken.Add(1) - 1; i < int64(len(sessions)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
					results[i] <- new(w.examine(sessions[i]))
				}
			}()
		}
		for _, result := range results {
			select {
			case <-ctx.Done():
				return
			case hit := <-result:
				if !yield(*hit) {
					return
				}
			}
		}
	}
}

// shared is what the workers have in common.
type shared struct {
	Query
	readers conversation.Readers
	filter  *prefilter
	// admitted has the filter's answer for each file. A fork can share one with its original.
	admitted sync.Map
}

type worker struct {
	*shared
	src    *conversation.Source
	buffer []byte
}

func (w *worker) examine(s conversation.Session) Hit {
	reader, hit := w.readers[s.Tool], Hit{Session: s}
	family := append([]conversation.Session{s}, s.Subagents...)
	family = slices.DeleteFunc(family, func(one conversation.Session) bool { return one.Modified.Before(w.Since) })
	admitted := slices.DeleteFunc(slices.Clone(family), func(one conversation.Session) bool { return !w.admits(reader, one) })
	if len(admitted) > 0 {
		hit.About = reader.Describe(w.src, s)
		w.src.Hurried = false
		hit.Found = !hit.UpdatedAt.IsZero() && w.match(reader, family, admitted, &hit)
	}
	hit.Errors = w.src.Errors()
	return hit
}

// match fills in a hit's matches, and reports whether the session has all that is asked for.
func (w *worker) match(reader conversation.Reader, family, admitted []conversation.Session, hit *Hit) bool {
	if w.Text == "" && w.File == "" {
		return !hit.UpdatedAt.Before(w.Since) && (w.Until.IsZero() || hit.StartedAt.Before(w.Until))
	}
	if w.Text != "" && !w.collect(reader, admitted, hit, func(m *conversation.Message) []string { return linesWith(m, w.Text) }) {
		return false
	}
	changes := func(m *conversation.Message) []string {
		return slices.DeleteFunc(reader.ChangedFiles(m), func(file string) bool { return !isFile(file, hit.Dir, w.File) })
	}
	return w.File == "" || w.collect(reader, family, hit, changes)
}

// collect adds the latest lines that find gives for the messages of some sessions, and reports whether there were any.
func (w *worker) collect(reader conversation.Reader, sessions []conversation.Session, hit *Hit, find func(*conversation.Message) []string) bool {
	var matches []Match // the newest first
	for _, s := range sessions {
		for m := range reader.Messages(w.src, s) {
			if len(matches) > maxMatches {
				break
			}
			if !m.Time.IsZero() && (m.Time.Before(w.Since) || !w.Until.IsZero() && !m.Time.Before(w.Until)) {
				continue
			}
			if s.ID != hit.ID && m.Role == conversation.User { // The call that started the subagent has that.
				continue
			}
			for _, line := range slices.Backward(find(m)) {
				matches = append(matches, Match{m.Role, m.Time, line, m.Tool})
			}
		}
	}
	hit.MoreMatches = hit.MoreMatches || len(matches) > maxMatches
	matches = matches[:min(len(matches), maxMatches)]
	slices.Reverse(matches)
	hit.Matches = append(hit.Matches, matches...)
	slices.SortStableFunc(hit.Matches, func(a, b Match) int { return a.Time.Compare(b.Time) })
	return len(matches) > 0
}

// admits reports whether a session's bytes may hold what is sought.
func (w *worker) admits(reader conversation.Reader, s conversation.Session) (admitted bool) {
	switch {
	case w.filter == nil, reader.SplitsText:
		return true
	case reader.Rows != nil:
		reader.Rows(w.src, s, func(data []byte) bool {
			admitted = w.filter.admits(data)
			return !admitted
		})
		return admitted
	case reader.Parts != nil:
		return slices.ContainsFunc(reader.Parts(w.src, s), w.admitsFile)
	}
	return w.admitsFile(s.Path)
}

func (w *worker) admitsFile(path string) bool {
	if known, scanned := w.admitted.Load(path); scanned {
		return known == true
	}
	file := w.src.Open(path)
	if file == nil {
		return false
	}
	defer file.Close()
	admitted, err := w.filter.admitsStream(file, w.buffer)
	w.src.Fail(path, err)
	w.admitted.Store(path, admitted)
	return admitted
}
