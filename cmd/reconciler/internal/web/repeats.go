package web

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync"
	"time"
)

// repeatsFor is how long an action's reply is kept.
const repeatsFor = time.Hour

// repeats keeps an action from running twice. Chromium and Firefox send a POST again by themselves when
// its connection closes before the reply, and a person who saw no reply tries again.
type repeats struct {
	mu      sync.Mutex
	replies map[[sha256.Size]byte]*keptReply
}

// guard gives a request the reply of an earlier one that had the same Idempotency-Key, path and body.
func (rs *repeats) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("Idempotency-Key")
		if r.Method != http.MethodPost || key == "" {
			next.ServeHTTP(w, r)
			return
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			fail(w, bodyRefusal(err))
			return
		}
		kept, isFirst := rs.find(sha256.Sum256(fmt.Appendf(nil, "%q %q %s", key, r.URL.Path, body)))
		kept.once.Do(func() {
			r = r.WithContext(context.WithoutCancel(r.Context())) // a repeat may be waiting for the result
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(kept, r)
		})
		maps.Copy(w.Header(), kept.header)
		if !isFirst {
			w.Header().Set("Idempotent-Replayed", "true")
		}
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // the action may have taken long
		w.WriteHeader(kept.status)
		_, _ = w.Write(kept.body.Bytes()) // the client has left
	})
}

func (rs *repeats) find(id [sha256.Size]byte) (kept *keptReply, isFirst bool) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	maps.DeleteFunc(rs.replies, func(_ [sha256.Size]byte, old *keptReply) bool { return time.Since(old.began) > repeatsFor })
	if rs.replies[id] != nil {
		return rs.replies[id], false
	}
	if rs.replies == nil {
		rs.replies = map[[sha256.Size]byte]*keptReply{}
	}
	rs.replies[id] = &keptReply{began: time.Now(), header: http.Header{}, status: http.StatusInternalServerError}
	return rs.replies[id], true
}

// keptReply is an http.ResponseWriter that writes to memory.
type keptReply struct {
	began  time.Time
	once   sync.Once
	header http.Header
	status int
	body   bytes.Buffer
}

func (k *keptReply) Header() http.Header            { return k.header }
func (k *keptReply) WriteHeader(status int)         { k.status = status }
func (k *keptReply) Write(data []byte) (int, error) { return k.body.Write(data) }
