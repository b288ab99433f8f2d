package usage_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/corpus"
	"reconciler/hack/fixture"
	"reconciler/observers"
	"reconciler/reconcile"
	"reconciler/reconcile/enrich/usage"
	"reconciler/resources/prices"
)

// updateIndex brings the home's index up to date, and returns all its responses.
func updateIndex(t *testing.T, home *fixture.Home) (responses []usage.Response, problems []reconcile.SourceError) {
	t.Helper()
	index, err := usage.Open(t.Context(), usage.IndexPath(home.Env))
	fixture.Must(t, err)
	defer index.Close()
	problems, err = index.Update(t.Context(), home.Config(), formats(home), nil)
	fixture.Must(t, err)
	fixture.Must(t, index.Responses(time.Time{}, time.Time{}, func(r *usage.Response) { responses = append(responses, *r) }))
	return responses, problems
}

// read is updateIndex where every file must be readable.
func read(t *testing.T, home *fixture.Home) []usage.Response {
	t.Helper()
	responses, problems := updateIndex(t, home)
	if len(problems) > 0 {
		t.Fatalf("problems: %v", problems)
	}
	return responses
}

func sumBy[K comparable](responses []usage.Response, key func(usage.Response) K) map[K]corpus.Counts {
	sums := map[K]corpus.Counts{}
	for _, r := range responses {
		sums[key(r)] = sums[key(r)].Plus(corpus.Counts{Requests: int64(r.Requests), Input: r.Input, Output: r.Output, CacheRead: r.CacheRead, CacheWrite: r.CacheWrite})
	}
	return sums
}

func sum(responses []usage.Response) (totals usage.Totals) {
	table := prices.New("", nil)
	for _, r := range responses {
		totals.Count(&r, table.Find(r.Model))
	}
	return totals
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

const transcriptPath = ".claude/projects/app/one.jsonl"

// claudeReply is the line of a response with that many tokens of output.
func claudeReply(id string, output int) string {
	return fmt.Sprintf(`{"type":"assistant","timestamp":"2026-10-01T10:00:00Z","sessionId":"one","cwd":"/nowhere/app",`+
		`"message":{"id":%q,"model":"claude-opus-4-6","usage":{"output_tokens":%d}}}`, id, output)
}

// appendText adds no newline.
func appendText(t *testing.T, path, text string) {
	t.Helper()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	fixture.Must(t, err)
	defer f.Close()
	_, err = f.WriteString(text)
	fixture.Must(t, err)
}

func formats(home *fixture.Home) usage.Formats { return observers.UsageFormats(home.Config()) }
