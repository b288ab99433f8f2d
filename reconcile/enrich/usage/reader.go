package usage

import (
	"bytes"
	"fmt"
	"math"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/lenient"
	"reconciler/resources/prices"
)

// A cursor is how far a file has been read, and what a reader needs to go on from there. The index
// stores it as JSON.
type cursor struct {
	Offset   int64  `json:"offset,omitempty"`
	Checksum Digest `json:"checksum,omitempty"` // of the bytes at both ends of what has been read

	Scope   Scope `json:"scope"`
	Started int64 `json:"started,omitempty"` // when the session began; earlier records are copies

	SideModels map[string]string `json:"side_models,omitempty"` // the model of each kind of side call

	Lineage    string `json:"lineage,omitempty"`     // the session that this one's forks lead back to
	HasRecords bool   `json:"has_records,omitempty"` // the file records each response, so its running totals add nothing

	Reply    Reply  `json:"reply,omitzero"`
	Tier     string `json:"tier,omitempty"`     // of the requests that follow
	Searches int32  `json:"searches,omitempty"` // since the last response
	Counted  bool   `json:"counted,omitempty"`  // the file has had counts

	Sums map[string]Sum `json:"sums,omitempty"` // each model's last running total; replace it, and do not change it

	Tables map[string]TableMark `json:"tables,omitempty"` // of a database
}

// A Reply is what a reader remembers of a reply that takes several lines.
type Reply struct {
	Key Digest `json:"key"`
	// These are hashes of the ids on its last line.
	ID      Digest `json:"id,omitempty"`
	Request Digest `json:"request,omitempty"`
	Line    Digest `json:"line,omitempty"`

	Prompt int64 `json:"prompt,omitempty"`
	Lines  int32 `json:"lines,omitempty"`
}

// A Sum is a running total that an agent wrote.
type Sum struct {
	Tokens
	Requests int32 `json:"requests"`
}

// A TableMark is the newest row that has been read from a table. Rows change after they are
// added, and imported ones come with old times, so it takes both.
type TableMark struct {
	RowID   int64 `json:"rowid"`
	Updated int64 `json:"updated"`
}

// A Reader turns one file into responses.
type Reader struct {
	file
	cursor
	emit   func(Response)
	quotas []Quota
	Latest Latest
	// Live is set where a Session reads its own transcript or database, and is that session's id.
	Live string

	shared *Scope // a copy of Scope for responses to point to
}

// Latest is the state of a session's conversation after its last response. Zero means unknown.
type Latest struct {
	UnixMilli     int64 // of that response, where records come in no order
	Model         string
	ContextTokens int64
	ContextWindow int64
	// Compacted means that no response has followed a compaction, so ContextTokens is an estimate.
	Compacted bool
	Tasks     agent.Tasks
	// LimitedUntil is set if a rate limit has refused a request since that response.
	LimitedUntil time.Time
}

func (r *Reader) line(data []byte) {
	r.format.Line(r, data)
	if r.Live != "" && r.format.Tasks != nil {
		if tasks, found := r.format.Tasks(data); found {
			r.Latest.Tasks = tasks
		}
	}
}

// Key begins the key of a response.
func (r *Reader) Key() Digest { return newDigest(r.format.tool) }

// Modified is when the file had last changed as the reading began.
func (r *Reader) Modified() time.Time { return time.Unix(0, r.stamp.Modified) }

// Changed reports whether the file has changed since the reading began.
func (r *Reader) Changed() bool {
	now, err := stampOf(r.Path, r.format)
	return err != nil || now != r.stamp
}

// Add emits a response in the current scope, unless all its counts are zero, as an aborted request's are.
func (r *Reader) Add(key Digest, response Response) {
	scope := r.Scope
	if response.Unread || !response.possible() {
		response.Unread, response.Tokens, scope.Log = true, Tokens{}, r.Path
	} else if response.Tokens == (Tokens{}) {
		return
	}
	if r.shared == nil || *r.shared != scope {
		r.shared = new(scope)
	}
	response.Searches = max(response.Searches, 0)
	response.key, response.Scope = int64(key), r.shared
	response.Requests = max(response.Requests, 1)
	response.CacheWrite1h = min(response.CacheWrite1h, response.CacheWrite)
	response.UnixMilli = r.timeOr(response.UnixMilli)
	if response.Cost < 0 || response.Cost > math.MaxInt32 {
		response.Cost = 0
	}
	r.emit(response)
}

// timeOr dates a record that has no possible time by its file.
func (r *Reader) timeOr(unixMilli int64) int64 {
	if !Possible(unixMilli) {
		return r.Modified().UnixMilli()
	}
	return unixMilli
}

// Possible reports whether a record can have that time.
func Possible(unixMilli int64) bool {
	const year9000 = 221845392000000
	return unixMilli > 0 && unixMilli < year9000
}

// Converse notes a response of the conversation itself, as opposed to a side call.
func (r *Reader) Converse(contextTokens int64) {
	if contextTokens > 0 {
		r.Latest.Model, _ = prices.SplitTiers(r.Scope.Model)
		r.Latest.ContextTokens, r.Latest.LimitedUntil, r.Latest.Compacted = contextTokens, time.Time{}, false
	}
}

// AddQuota notes a figure of an account's limit.
func (r *Reader) AddQuota(q Quota, seenMilli, resetsUnix int64) {
	q.Tool, q.SeenAt = r.format.tool, time.UnixMilli(r.timeOr(seenMilli)).UTC()
	if Possible(resetsUnix * 1000) {
		q.ResetsAt = time.Unix(resetsUnix, 0).UTC()
	}
	if q.WindowMinutes > 0 {
		r.quotas = agent.WithQuotas(r.quotas, q)
	}
}

// Set assigns text to a string, and allocates only if it differs.
func Set(field *string, text []byte) {
	if *field != string(text) {
		*field = string(text)
	}
}

// FirstOf returns the first text that is not empty.
func FirstOf(texts ...[]byte) []byte {
	for _, text := range texts {
		if len(text) > 0 {
			return text
		}
	}
	return nil
}

// Mentions is a quick test of whether a line is worth decoding.
func Mentions(line []byte, text string) bool { return bytes.Contains(line, []byte(text)) }

// maxDocument is the limit for a file that is one JSON document, and so is held in memory whole.
const maxDocument = 64 << 20

// ReadDocument decodes such a file. Its error quotes nothing from it.
func ReadDocument(path string, v any) error {
	data, err := fileio.Read(path, maxDocument)
	if err == nil && !lenient.Decode(fileio.TrimBOM(data), v) {
		return fmt.Errorf("read %s: not valid JSON", path)
	}
	return err
}

// UnixMilli converts an RFC 3339 time, and gives 0 for anything else.
func UnixMilli(text []byte) int64 {
	var t time.Time
	if t.UnmarshalText(text) != nil {
		return 0
	}
	return t.UnixMilli()
}
