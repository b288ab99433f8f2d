package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"sync/atomic"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/system/statedir"
	"reconciler/resources/prices"
)

func TestPricesAreDownloadedOnlyWhenAskedAndABadDownloadChangesNothing(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	spend(home, time.Now().Format(time.RFC3339), "brand-new", "/app", "main")
	var requests atomic.Int64
	serve := func(output string, last http.HandlerFunc) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			if path.Base(r.URL.Path) == prices.Makers[len(prices.Makers)-1] {
				last(w, r)
				return
			}
			fmt.Fprintf(w, `{"brand-new": {"id": "brand-new", "cost": {"input": 1, "output": %s}}}`, output)
		}))
		t.Cleanup(server.Close)
		home.Configure(fmt.Sprintf("usage.prices_url = %q", server.URL))
	}
	serve("7", http.NotFound)
	wantLines(t, usageRows(home, "--by tool"), "claude,1,0,1000000,0,0,,1")
	if n := requests.Load(); n > 0 {
		t.Errorf("a report made %d requests, want none", n)
	}
	fixture.WantIn(t, home.OK("usage", "--update-prices"), "127.0.0.1")
	wantLines(t, usageRows(home, "--by tool"), "claude,1,0,1000000,0,0,7,0")

	for _, body := range []string{"", "<html>", "{}", `[{"id": "a", "cost": {"inp`, `[{"id": "a", "cost": {"input": -1}}]`, `[{"id": "a", "cost": "free"}]`} {
		serve("9", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
		wantExit(t, home.Run("usage", "--update-prices"), 1, "the prices are unchanged")
	}
	serve("9", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	wantExit(t, home.Run("usage", "--update-prices"), 1, "502")
	wantLines(t, usageRows(home, "--by tool"), "claude,1,0,1000000,0,0,7,0")

	home.Write(statedir.Prices.In(home.Env.StateDir()), "damaged")
	fixture.WantIn(t, home.OK("usage"), "prices.json", "--update-prices")
}
