package usage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

// A cursor is how far a file has been read, and what a reader needs to go on from there. The index
// stores it as JSON.
type cursor struct {
	Offset   int64  `json:"offset,omitempty"`
	Checksum digest `json:"checksum,omitempty"` // of the bytes at both ends of what has been read

	Scope   Scope `json:"scope"`
	Started int64 `json:"started,omitempty"` // when the session began; earlier records are copies

	SideModels map[string]string `json:"side_models,omitempty"` // Claude: the model of each kind of side call

	Lineage    string `json:"lineage,omitempty"`     // Codex: the thread that this one's forks lead back to
	HasRecords bool   `json:"has_records,omitempty"` // Codex: token_count events only repeat other records

	Tables map[string]tableMark `json:"tables,omitempty"` // OpenCode
}

// A reader turns one file into responses.
type reader struct {
	file
	cursor
	emit   func(Response)
	quotas []Quota
	latest Latest
	// live is set where a Session reads its own transcript or database, and is that session's id.
	live     string
	latestAt int64 // OpenCode: the time of the response that latest is of

	shared *Scope // a copy of Scope for responses to point to
}

// Latest is the state of a session's conversation after its last response. Zero means unknown.
type Latest struct {
	Model         string
	ContextTokens int64
	ContextWindow int64
	// Compacted means that no response has followed a compaction, so ContextTokens is an estimate.
	Compacted bool
	Tasks     agent.Tasks
	// LimitedUntil is set if a rate limit has refused a request since that response.
	LimitedUntil time.Time
}

func (r *reader) line(data []byte) {
	r.format.line(r, data)
	if r.live != "" && r.format.tasks != nil {
		if tasks, found := r.format.tasks(data); found {
			r.latest.Tasks = tasks
		}
	}
}

func (r *reader) digest() digest { return newDigest(r.format.tool) }

// add emits a response in the current scope, unless nothing was billed for it.
func (r *reader) add(key digest, response Response) {
	if !response.billed() {
		return
	}
	if r.shared == nil || *r.shared != r.Scope {
		r.shared = new(r.Scope)
	}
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
func (r *reader) timeOr(unixMilli int64) int64 {
	if !possible(unixMilli) {
		return time.Unix(0, r.stamp.Modified).UnixMilli()
	}
	return unixMilli
}

func possible(unixMilli int64) bool {
	const year9000 = 221845392000000
	return unixMilli > 0 && unixMilli < year9000
}

// converse notes a response of the conversation itself, as opposed to a side call.
func (r *reader) converse(contextTokens int64) {
	if contextTokens > 0 {
		r.latest.Model, r.latest.ContextTokens, r.latest.LimitedUntil = r.Scope.Model, contextTokens, time.Time{}
		r.latest.Compacted = false
	}
}

func (r *reader) addQuota(q Quota, seenMilli, resetsUnix int64) {
	q.Tool, q.SeenAt = r.format.tool, time.UnixMilli(r.timeOr(seenMilli)).UTC()
	if possible(resetsUnix * 1000) {
		q.ResetsAt = time.Unix(resetsUnix, 0).UTC()
	}
	if q.WindowMinutes > 0 {
		r.quotas = agent.WithQuotas(r.quotas, q)
	}
}

// set assigns text to a string, and allocates only if it differs.
func set(field *string, text []byte) {
	if *field != string(text) {
		*field = string(text)
	}
}

func firstOf(texts ...[]byte) []byte {
	for _, text := range texts {
		if len(text) > 0 {
			return text
		}
	}
	return nil
}

// unmarshal decodes a record into v, and reports whether it was JSON. A field of an unexpected
// type is left at zero.
func unmarshal(data []byte, v any) bool {
	err := json.Unmarshal(data, v)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mistyped
}

func mentions(line []byte, text string) bool { return bytes.Contains(line, []byte(text)) }

// maxDocument is the limit for a file that is one JSON document, and so is held in memory whole.
const maxDocument = 64 << 20

// readDocument decodes such a file. Its error quotes nothing from it.
func readDocument(path string, v any) error {
	data, err := fileio.Read(path, maxDocument)
	if err == nil && !unmarshal(fileio.TrimBOM(data), v) {
		return fmt.Errorf("read %s: not valid JSON", path)
	}
	return err
}
