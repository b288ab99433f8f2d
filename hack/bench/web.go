package main

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"time"

	"reconciler/hack/fixture"
)

// benchWeb reads the stream as the page does. The time that a browser takes to draw is not included.
func benchWeb(b bench) {
	const rounds, pause, window = 40, 150 * time.Millisecond, 20 * time.Second
	c := newCrowd(b, 0)
	c.grow(crowdSize)
	job, address, token := c.ServePage()
	get := func(path string) *http.Response { return getFromPage(b, address, token, path) }
	stream := get("stream")
	defer stream.Body.Close()
	messages := bufio.NewReader(stream.Body)
	await := func(waiting int) {
		for line := ""; !strings.Contains(line, `"state":"idle"`) || strings.Count(line, `"state":"needs_input"`) < waiting; {
			var err error
			line, err = messages.ReadString('\n')
			fixture.Must(b, err)
		}
	}
	await(0)

	var changes []time.Duration
	for i, session := range c.sessions[:rounds] {
		time.Sleep(pause)
		began := time.Now()
		session.SetStatus("waiting", "permission prompt")
		await(i + 1)
		changes = append(changes, time.Since(began))
	}
	b.atMost(fmt.Sprintf("web, %d sessions: change to the page, p95 (median %.0f ms)", crowdSize, millis(percentile(changes, 0.5))),
		"%.0f ms", millis(percentile(changes, 0.95)), 200)

	// An agent's own screen is open too, which asks for its request every second.
	peek := "agents/" + string(c.Who().Agents[0].ID) + "/peek"
	time.Sleep(5 * time.Second)
	p := proc{b, job.Process.Pid}
	began, spent := time.Now(), p.cpu()
	for time.Since(began) < window {
		fixture.Must(b, get(peek).Body.Close())
		time.Sleep(time.Second)
	}
	b.atMost("  share of a core with a page open", "%.2f%%", 100*ratio(p.cpu()-spent, time.Since(began)), 1)
}

func getFromPage(b bench, address, token, path string) *http.Response {
	request, err := http.NewRequest(http.MethodGet, address+"/api/"+path, nil)
	fixture.Must(b, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	fixture.Must(b, err)
	return response
}
