package fleet

import (
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// hostedServer has the documented users in an account that requires a size limit, as a hosted service's does.
func hostedServer(t *testing.T, limits string) *fixture.NATS {
	config := strings.Replace(documented(t, "nats"), "authorization {", "accounts { HOSTED {\n jetstream { max_bytes_required: true, "+limits+" }", 1)
	return fixture.StartNATS(t, config+"}\n", "LAPTOP_PASSWORD=s3cret-laptop", "DEVBOX_PASSWORD=s3cret-devbox")
}

func hostedHost(t *testing.T, server *fixture.NATS, name string, settings ...string) *fixture.Home {
	return fixture.NewHost(t, name, fmt.Sprintf("nats://%s:s3cret-%[1]s@%s", name, server.Address), settings...)
}

func awaitCheck(t *testing.T, host *fixture.Home, name string, want ...string) {
	t.Helper()
	fixture.Eventually(t, name+" says "+want[0], func() bool { return strings.HasPrefix(check(host, name), want[0]) })
	fixture.WantIn(t, check(host, name), want...)
}

func TestAnAccountThatRequiresASizeLimitTakesTheBucket(t *testing.T) {
	t.Parallel()
	server := hostedServer(t, "max_file: 100MB")
	laptop, devbox := hostedHost(t, server, "laptop"), hostedHost(t, server, "devbox")
	devbox.Declare("job", agent.Working)
	devbox.StartDaemon()
	laptop.AwaitFleet("devbox=live[working]")
	fixture.WantIn(t, check(laptop, "fleet bucket size"), "ok: 0.0 of 64 MiB is used")
}

func TestARefusedBucketIsExplained(t *testing.T) {
	for name, c := range map[string]struct{ limits, setting, want string }{
		"the account's storage": {"max_file: 10MB", "", "lower fleet.bucket_mib"},
		"a stream's size":       {"disk_max_stream_bytes: 10MB", "", "lower fleet.bucket_mib"},
		"replicas":              {"max_file: 1GB", "replicas = 3", "set fleet.replicas = 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := hostedServer(t, c.limits)
			devbox := hostedHost(t, server, "devbox", c.setting)
			daemon := devbox.StartDaemon()
			awaitCheck(t, devbox, "fleet bucket", "error: ", "cannot make the bucket reconciler (64 MiB", "the server says", c.want)
			fixture.WantIn(t, fmt.Sprint(daemon.Log()), c.want)

			succeed(hostedHost(t, server, "laptop", "bucket_mib = 8"), "once")
			awaitCheck(t, devbox, "fleet publishing", "ok: ")
			fixture.WantIn(t, check(devbox, "fleet bucket size"), "of 8 MiB")
		})
	}
}

func TestAFullBucketIsReportedAndCostsNoOtherHostItsEntry(t *testing.T) {
	server, laptop, devbox := pair(t)
	first := fixture.NewHost(t, "first", server.URL(), "bucket_mib = 1", "heartbeat = '10m'")
	succeed(first, "once")
	bucket := bucketAt(t, server.URL())
	for i, size := 0, 128<<10; size > 0; i++ {
		if _, err := bucket.Put(t.Context(), fmt.Sprint("filler", i), make([]byte, size)); err != nil {
			size /= 2
		}
	}
	fixture.WantIn(t, check(devbox, "fleet bucket size"), "error: the bucket is full", "1.0 of 1 MiB")
	fixture.WantIn(t, check(first, "fleet bucket size"), "warning: the bucket is nearly full")
	fixture.WantIn(t, devbox.Run("once").Stderr, "the bucket reconciler is full", "nats stream edit KV_reconciler")
	daemon := devbox.StartDaemon()
	awaitCheck(t, devbox, "fleet publishing", "error: ", "the bucket reconciler is full")
	fixture.WantIn(t, fmt.Sprint(daemon.Log()), "the bucket reconciler is full")
	fixture.WantIn(t, succeed(laptop, "who", "--fleet", "--json"), `"name":"first","state":"live"`)

	resize(t, server, 2<<20)
	awaitCheck(t, devbox, "fleet publishing", "ok: ")
	fixture.WantIn(t, check(devbox, "fleet bucket size"), "ok: 1.0 of 2 MiB")
}

func resize(t *testing.T, server *fixture.NATS, bytes int64) {
	js := client(t, server.URL())
	config := must(js.Stream(t.Context(), "KV_reconciler")).CachedInfo().Config
	config.MaxBytes = bytes
	must(js.UpdateStream(t.Context(), config))
}

func TestABucketWithNoLimitIsUsedAsItIs(t *testing.T) {
	server, laptop, devbox := pair(t, "heartbeat = '10m'")
	must(client(t, server.URL()).CreateStream(t.Context(), jetstream.StreamConfig{ // as the first release makes it
		Name: "KV_reconciler", Subjects: []string{"$KV.reconciler.>"}, MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew,
		MaxAge: 24 * time.Hour, MaxMsgSize: 257 << 10, DenyDelete: true, DenyPurge: true, Replicas: 1,
	}))
	succeed(devbox, "once")
	laptop.AwaitFleet("devbox=live[working]")
	fixture.WantIn(t, check(laptop, "fleet bucket size"), "ok: ", "it has no limit")
}

// slowLink relays to a server at up to 100 KB/s, and passes on at most limit bytes of each connection.
func slowLink(t *testing.T, server *fixture.NATS, limit *atomic.Int64) (url string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(near net.Conn) {
		defer near.Close()
		far, err := net.Dial("tcp", server.Address)
		if err != nil {
			return
		}
		defer far.Close()
		go func() {
			buffer := make([]byte, 1000)
			for allowed := io.LimitReader(far, limit.Load()); ; time.Sleep(10 * time.Millisecond) {
				n, err := allowed.Read(buffer)
				if _, _ = near.Write(buffer[:n]); err != nil {
					return
				}
			}
		}()
		_, _ = io.Copy(far, near)
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go relay(near)
		}
	}()
	return "nats://" + listener.Addr().String()
}

func TestABucketIsReadWholeWhileItKeepsArrivingAndNeverInPart(t *testing.T) {
	server, _, devbox := pair(t)
	succeed(devbox, "once")
	bucket := bucketAt(t, server.URL())
	const hosts = 40 // of 10 KB each, so that the link needs longer than the timeout
	for i := range hosts {
		name := fmt.Sprint("host", i)
		must(bucket.PutString(t.Context(), name, strings.Replace(sample(t), "devbox", name, 1)+strings.Repeat(" ", 10_000)))
	}
	var limit atomic.Int64
	limit.Store(1 << 30)
	laptop := fixture.NewHost(t, "laptop", slowLink(t, server, &limit))
	if listed := strings.Count(succeed(laptop, "who", "--fleet", "--json"), `"host":"host`); listed != 2*hosts {
		t.Errorf("%d agents of %d hosts are listed", listed, hosts)
	}
	limit.Store(50_000)
	if result := laptop.Run("who", "--fleet", "--json"); result.Code != 1 || strings.Contains(result.Stdout, "host0") {
		t.Errorf("from a server that falls silent: %+v", result)
	}
}
