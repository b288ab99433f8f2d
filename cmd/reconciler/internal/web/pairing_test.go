package web_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func TestConnectionsWithoutTheTokenMakeWayForAPairedDevice(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	stream := bufio.NewScanner(s.open("GET", "/api/stream", "").Body)
	var idle []net.Conn
	for range 200 {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.address, "http://"))
		fixture.Must(t, err)
		defer conn.Close()
		fmt.Fprint(conn, "HEAD / HTTP/1.1\r\nHost: localhost\r\n\r\n")
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		fixture.Must(t, err)
		defer response.Body.Close()
		idle = append(idle, conn)
	}
	s.want(200, "GET", "/api/agents", "")

	// A server that had waited for the idle timeout instead would have closed this one too.
	fmt.Fprint(idle[100], "HEAD / HTTP/1.1\r\nHost: localhost\r\n\r\n")
	if line, err := bufio.NewReader(idle[100]).ReadString('\n'); !strings.Contains(line, "200") {
		t.Errorf("a connection within the limit answered %q, %v; want 200", line, err)
	}
	if _, err := idle[0].Read(make([]byte, 1)); err == nil {
		t.Error("the oldest connection is open, want it closed")
	}
	id := s.Declare("one", agent.Working)
	for !strings.Contains(stream.Text(), string(id)) {
		if !stream.Scan() {
			t.Fatalf("the paired device's stream ended: %v", stream.Err())
		}
	}
}

func TestALinkThatIsRefusedSaysSoAndUnpairsNothing(t *testing.T) {
	s := serve(t, "")
	old := s.address + "/#token=" + strings.Repeat("A", 26)
	b := s.Browser(t, 360, 740, "dark")
	b.Open(s.address)
	paste := func(link string) {
		b.Do("await page.getByLabel('The pairing link').fill(%q)", link)
		b.Press("Pair")
	}
	paste("hello")
	b.See("That is not a pairing link")
	paste(old)
	b.See("That link is out of date")
	paste(s.address + "/#token=" + s.token)
	b.See("Live")

	b.Open(old)
	b.See("That link is out of date", "still paired", "Live")
	b.Want("page.url().includes('token')", "false")
	b.Do("await page.reload()")
	b.See("Live")
}
