package fleet

import (
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"reconciler/hack/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// quick makes a lease short enough to wait out.
const quick = "heartbeat = '300ms'"

func client(t *testing.T, url string, options ...nats.Option) jetstream.JetStream {
	t.Helper()
	conn, err := nats.Connect(url, options...)
	fixture.Must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	fixture.Must(t, err)
	return js
}

func bucketAt(t *testing.T, url string) jetstream.KeyValue {
	t.Helper()
	bucket, err := client(t, url).KeyValue(t.Context(), "reconciler")
	fixture.Must(t, err)
	return bucket
}

// stored returns the entry of the host devbox.
func stored(t *testing.T, bucket jetstream.KeyValue) jetstream.KeyValueEntry {
	t.Helper()
	entry, err := bucket.Get(t.Context(), "devbox")
	fixture.Must(t, err)
	return entry
}

// succeed repeats a command until it does: it gives up on a server that a loaded machine keeps waiting.
func succeed(host *fixture.Home, args ...string) string {
	host.T.Helper()
	for range 3 {
		if result := host.Run(args...); result.Code == 0 {
			return result.Stdout
		}
	}
	return host.OK(args...)
}

// check returns "STATUS: DETAIL" of one of doctor's checks.
func check(host *fixture.Home, name string) string {
	host.T.Helper()
	type finding struct{ Name, Status, Detail string }
	checks := fixture.Decode[struct{ Checks []finding }](host.T, host.Run("doctor", "--json").Stdout).Checks
	i := slices.IndexFunc(checks, func(c finding) bool { return c.Name == name })
	if i < 0 {
		host.T.Fatalf("no %q in %v", name, checks)
	}
	return checks[i].Status + ": " + checks[i].Detail
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			t.Errorf("%q is in:\n%s", word, text)
		}
	}
}
