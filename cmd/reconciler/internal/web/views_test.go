package web_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// The same agents are read from who, status, watch in tmux and the page in Chromium.
func TestEveryViewHasTheSameWordsGroupsAndCounts(t *testing.T) {
	s := serve(t, "")
	s.Repo("site", "acme/site")
	s.Declare("rest", agent.Idle, "--worktree", "site")
	s.OK("seen", "--all")
	s.Declare("parent", agent.Working, "--branch", "login")
	child := s.Declare("child", agent.NeedsInput, "--branch", "login", "--parent", "parent")
	s.Declare("result", agent.Done, "--name", "docs")
	first, second := s.Declare("one", agent.Working, "--branch", "search"), s.Declare("two", agent.Working, "--branch", "search")
	want := []string{
		"Needs you", "login working", "login-" + string(child[:4]) + " waiting",
		"Unseen", "docs finished",
		"Others", "search-" + string(first[:4]) + " working", "search-" + string(second[:4]) + " working", "site idle",
	}
	counts := []string{"1 needs input", "1 finished", "3 working", "1 idle"}
	check := func(view string, want, got []string) {
		t.Helper()
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", view, diff)
		}
	}
	// rowsIn finds the headings, and each row's label and state.
	rowsIn := func(text string) (found []string) {
		for _, match := range regexp.MustCompile(`(?m)^ (Needs you|Unseen|Others) \d|(\S+) +bot +(\w+)`).FindAllStringSubmatch(text, -1) {
			found = append(found, strings.TrimSpace(match[1]+match[2]+" "+match[3]))
		}
		return found
	}

	var rows []string
	for _, row := range want {
		label, word, _ := strings.Cut(row, " ")
		if label == "Needs" || word == "" {
			continue
		}
		rows = append(rows, row)
		check("the heading of peek "+label, []string{label, "bot", word}, strings.Fields(s.OK("peek", label))[1:4])
	}
	check("who", rows, rowsIn(s.OK("who")))
	check("status", counts, strings.Split(regexp.MustCompile(` \(.*\)|\n`).ReplaceAllString(s.OK("status"), ""), ", "))

	screen := s.Tmux(t, "watch").Session(110, 40, "reconciler watch").Await(strings.Join(counts, "  "), "Others")
	list, _, _ := strings.Cut(screen, "─")
	check("watch", want, rowsIn(list))

	b := s.browse(1280, 900, "light")
	b.See("Others")
	texts := func(selector, read string) []string {
		return fixture.Decode[[]string](t, b.Do("return page.locator(%q).evaluateAll(all => all.map(e => %s))", selector, read))
	}
	const own = `[...%s.childNodes].filter(n => n.nodeType === 3).map(n => n.data).join("").replace("└ ", "")`
	check("the page", want, texts(".group h2, .group .row",
		fmt.Sprintf(`e.matches("h2") ? `+own+` : `+own+` + " " + `+own, "e", `e.querySelector(".name")`, `e.querySelector(".state")`)))
	check("the page's counts", counts, texts(".counts span", "e.textContent"))
}
