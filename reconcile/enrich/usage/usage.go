// Package usage reads token counts from the files that agents keep.
//
// Each tool has a [Format], in its package under observers, which turns records into a [Response]
// with a key. Agents repeat a response when they stream it, fork a session or archive a log. The
// repeats have the same key, and [Response.outranks] picks the one that counts.
//
// An [Index] keeps every response in SQLite, and reads only what is new. A [Session] follows the
// files of one session in memory, and a [Meter] has one for each listed agent. None keeps a prompt,
// a reply or a title.
package usage

import (
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/jsonscan"
)

// Tokens are counts that mean the same for every tool.
type Tokens struct {
	Input      int64 `json:"input"`  // without what was read from the cache or written to it
	Output     int64 `json:"output"` // with reasoning
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
	// CacheWrite1h is the part of CacheWrite that is kept for an hour, which costs more.
	CacheWrite1h int64 `json:"-"`
}

// Prompt is the size of what was sent to the model.
func (t Tokens) Prompt() int64 { return t.Input + t.CacheRead + t.CacheWrite }

// Add adds other to t.
func (t *Tokens) Add(other Tokens) {
	t.Input += other.Input
	t.Output += other.Output
	t.CacheRead += other.CacheRead
	t.CacheWrite += other.CacheWrite
	t.CacheWrite1h += other.CacheWrite1h
}

// Minus returns t without other.
func (t Tokens) Minus(other Tokens) Tokens {
	return Tokens{t.Input - other.Input, t.Output - other.Output, t.CacheRead - other.CacheRead, t.CacheWrite - other.CacheWrite, t.CacheWrite1h - other.CacheWrite1h}
}

// WithoutCache converts the counts of an agent whose input includes the cache's tokens.
func (t Tokens) WithoutCache() Tokens {
	t.Input = max(t.Input-t.CacheRead-t.CacheWrite, 0)
	return t
}

// maxTokens is far more than any response has, and small enough that sums do not overflow.
const maxTokens = jsonscan.MaxInt

func (t Tokens) possible() bool {
	return min(t.Input, t.Output, t.CacheRead, t.CacheWrite, t.CacheWrite1h) >= 0 &&
		max(t.Input, t.Output, t.CacheRead, t.CacheWrite, t.CacheWrite1h) < maxTokens
}

// A Count is a number in a JSON record, which tells a count of zero from a missing one.
type Count struct {
	N     int64
	Found bool
}

// UnmarshalJSON ignores a value that is no number.
func (c *Count) UnmarshalJSON(data []byte) error {
	d := jsonscan.New(data)
	c.Found = d.AtNumber()
	c.N = d.Int()
	return nil
}

// Missing reports whether a record has neither of its main counts.
func Missing(input, output Count) bool { return !input.Found && !output.Found }

// A Scope is what a run of responses has in common. A field is "" where the agent does not record it.
type Scope struct {
	Tool    string `json:"tool"`
	Session string `json:"session,omitempty"` // the tool's own id
	Parent  string `json:"parent,omitempty"`  // the session that started this one as a subagent
	Model   string `json:"model,omitempty"`
	Dir     string `json:"dir,omitempty"`
	Repo    string `json:"repo,omitempty"` // owner/name, or the main checkout's path if it has no origin
	Branch  string `json:"branch,omitempty"`
	// Log is the file of a response that is Unread.
	Log string `json:"log,omitempty"`
}

// A Response is what one call of a model was billed.
type Response struct {
	*Scope // shared between responses
	Tokens
	UnixMilli int64
	Cost      float64 // the agent's own figure in US dollars, or 0 if it gave none
	Requests  int32   // 1, unless the agent records only the sum of several
	Searches  int32   // web searches, which are billed apart

	Copied bool // a fork took it over from another session
	// Unread means that it has no counts that we know. It is kept with no tokens, so that reports can say so.
	Unread bool
	// OldKey is the key that version 1 of the index has it under, if that differs.
	OldKey Digest

	key int64
}

// outranks reports whether r should count in place of another record of the same response. The early
// lines of a slow response have too little output, and some copies have none. A fork's
// copies may have later times than the original. The upsert in save.go follows the same order.
func (r *Response) outranks(other *Response) bool {
	switch {
	case r.Output != other.Output:
		return r.Output > other.Output
	case r.Unread != other.Unread:
		return other.Unread
	case r.Copied != other.Copied:
		return other.Copied
	}
	return r.UnixMilli < other.UnixMilli
}

// A Quota is how much of one of an account's limits is used.
type Quota = agent.Quota

// A Digest is a 64-bit FNV-1a hash. Keys are stored, so it must never change. hash/fnv would
// allocate for each response.
type Digest uint64

func newDigest(tool string) Digest { return Digest(14695981039346656037).Text(tool) }

// Text adds s to the hash.
func (d Digest) Text(s string) Digest { return mix(d, s) }

// Bytes is Text for bytes.
func (d Digest) Bytes(b []byte) Digest { return mix(d, b) }

// Numbers adds values to the hash.
func (d Digest) Numbers(values ...int64) Digest {
	for _, n := range values {
		for shift := 0; shift < 64; shift += 8 {
			d = (d ^ Digest(byte(n>>shift))) * fnvPrime
		}
	}
	return d
}

// Tokens adds the counts to the hash.
func (d Digest) Tokens(t Tokens) Digest {
	return d.Numbers(t.Input, t.Output, t.CacheRead, t.CacheWrite)
}

const fnvPrime = 1099511628211

func mix[T string | []byte](d Digest, data T) Digest {
	for i := range len(data) {
		d = (d ^ Digest(data[i])) * fnvPrime
	}
	return d * fnvPrime // as if a zero byte ended it
}
