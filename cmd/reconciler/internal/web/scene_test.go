package web_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

var (
	shotsDir    = flag.String("shots", "", "write a picture of each screen to this folder, with the page's files read from the source")
	sceneSizes  = flag.String("agents", "0,8", "how many agents each scene has")
	onlyScreens = flag.String("screens", "", "only these screens")
	onlyLooks   = flag.String("looks", "phone-dark,desktop-light", "phone or desktop, each light or dark")
)

// A screen is an address, in which ID stands for the agent that waits, and the buttons to press there.
type screen struct {
	name, address string
	presses       []string
}

var screens = []screen{
	{name: "inbox", address: "/"},
	{name: "agent", address: "/agent/ID"},
	{name: "menu", address: "/agent/ID", presses: []string{"More actions"}},
	{name: "stop", address: "/agent/ID", presses: []string{"More actions", "Stop"}},
	{name: "details", address: "/agent/ID", presses: []string{"Details"}},
	{name: "changes", address: "/agent/explain-retries", presses: []string{"Changes"}},
	{name: "talk", address: "/agent/explain-retries"},
	{name: "ended", address: "/agent/old-parser"},
	{name: "new", address: "/", presses: []string{"New agent"}},
	{name: "sessions", address: "/sessions"},
	{name: "processes", address: "/sessions", presses: []string{"Processes"}},
	{name: "day", address: "/day"},
	{name: "usage", address: "/usage"},
	{name: "usage-sessions", address: "/usage?period=30days&by=session"},
	{name: "worktrees", address: "/worktrees"},
}

func TestEveryScreenIsAccessible(t *testing.T) {
	for size := range strings.SplitSeq(*sceneSizes, ",") {
		agents, err := strconv.Atoi(size)
		fixture.Must(t, err)
		s := serve(t, fixture.ControlOn+"notify.desktop = false")
		id := s.populate(agents)
		for look := range strings.SplitSeq(*onlyLooks, ",") {
			t.Run(size+" "+look, func(t *testing.T) {
				b := s.browseWithLook(t, look)
				for _, screen := range screens {
					unwanted := *onlyScreens != "" && !slices.Contains(strings.Split(*onlyScreens, ","), screen.name)
					if unwanted || agents == 0 && screen.name != "agent" && strings.HasPrefix(screen.address, "/agent/") {
						continue
					}
					b.Open(s.address + "/#" + strings.Replace(screen.address, "ID", id, 1))
					b.Do("await page.reload(); await page.getByText('Live', {exact: true}).waitFor()")
					for _, name := range screen.presses {
						b.Press(name)
					}
					b.Do("await page.waitForFunction(() => !/Loading|Searching|Updating/.test(document.body.innerText))")
					if *shotsDir != "" {
						b.Do("await page.waitForTimeout(800); await page.screenshot({path: %q})", fmt.Sprintf("%s/%s-%d-%s.png", *shotsDir, screen.name, agents, look))
					}
					b.Want("page.locator('[role=alert]').allInnerTexts()", "[]")
					if agents <= 8 {
						b.Want("audit()", "[]")
					}
				}
			})
		}
	}
}

func (s *site) browseWithLook(t *testing.T, look string) *fixture.Browser {
	device, scheme, _ := strings.Cut(look, "-")
	b := s.Browser(t, map[string]int{"phone": 360, "desktop": 1360}[device], 760, scheme)
	if *shotsDir != "" {
		b.Do(`await page.route(/(\/|\.js|\.css)$/, route => route.fulfill({path: %q + new URL(route.request().url()).pathname.replace(/\/$/, '/index.html')}))`, pageDir(t))
	}
	b.Open(s.address + "/#token=" + s.token)
	b.See("Live")
	return b
}

func pageDir(t *testing.T) string {
	dir, err := filepath.Abs("../../../../resources/web/page")
	fixture.Must(t, err)
	return dir
}

// populate adds agents with worktrees, a day of history and a month of usage, and returns the id of one that waits.
func (s *site) populate(agents int) string {
	if agents == 0 {
		return "0123456789abcdef"
	}
	names := []string{"login-bug", "flaky-tests", "billing-export", "search-index", "docs-tour", "rate-limits", "dark-mode", "upgrade-deps"}
	states := []agent.State{agent.NeedsInput, agent.Done, agent.Working, agent.Working, agent.Working, agent.Idle, agent.Idle}
	for i, name := range names {
		s.Worktree("app", name, "eng-"+fmt.Sprint(610+i))
		s.Write(name+"/src/"+[]string{"auth", name}[min(i/2, 1)]+".go", strings.Repeat("// "+name+"\n", 3+7*i))
	}
	session := s.StartClaude(names[0])
	session.Set(fixture.Fields{"name": names[0], "nameSource": "user"})
	session.StartControl().Ask("r1", "permission", "Bash", fixture.Fields{"command": "go test ./internal/auth/... -run TestLogin -count=20"})
	rows := []agent.Agent{s.Only()}
	s.talk(session)
	for i := 2; i < agents; i++ {
		tool, name := []string{"codex", "opencode", "pi"}[i%3], names[i%8]+strings.Repeat(fmt.Sprint("-", i), min(i/8, 1))
		s.OK("declare", "--id", name, "--name", name, "--tool", tool, "--worktree", names[i%8], "--state", string(states[(i-2)%7]),
			"--tasks", fmt.Sprint(i%5, "/", 4+i%3))
		rows = append(rows, agent.Agent{ID: agent.NewID(tool, name), Tool: tool, Details: agent.Details{Name: name}})
	}
	s.writeHistory(rows)
	s.writeSpend(agents)
	var transcript strings.Builder
	for day := 29; day >= 0; day-- {
		transcript.WriteString(fixture.JSON(s.t, fixture.Fields{
			"type": "assistant", "timestamp": time.Now().Add(-time.Duration(day) * 24 * time.Hour).UTC(), "sessionId": session.SessionID, "cwd": s.Path("app"),
			"message": fixture.Fields{
				"id": fmt.Sprint("m", day), "model": []string{"claude-sonnet-4-5", "claude-haiku-4-5"}[day%3/2],
				"usage": fixture.Fields{"input_tokens": 9000, "output_tokens": 90_000 * (1 + day*5%7)},
			},
		}) + "\n")
	}
	s.Write(".claude/projects/app/"+session.SessionID+".jsonl", transcript.String())
	chat := s.Chat(session.SessionID, session.Dir)
	chat.Tokens = 78_000
	chat.Prompt("People are logged out at random after a deploy. Find the cause and fix it.").Reply("I will start with how sessions are signed.")
	chat.Call("Grep", fixture.Fields{"pattern": "signingKey"}).Result(false).Call("Edit", fixture.Fields{"file_path": "src/auth.go"}).Result(false)
	chat.Reply("Each process made **its own signing key** at start, so a deploy ended every session. `auth.go` now reads the key from the config.")
	return string(rows[0].ID)
}

// talk adds an agent that has finished a long turn, and a session that has ended.
func (s *site) talk(beside *fixture.Claude) {
	talker := s.StartClaude("flaky-tests")
	talker.Set(fixture.Fields{"name": "explain-retries", "nameSource": "user"})
	talker.StartControl()
	ended := s.Chat("0b5c1c1e-0000-4000-8000-000000000001", beside.Dir)
	ended.Branch = "old-parser"
	for _, chat := range []*fixture.Chat{ended, s.Chat(talker.SessionID, talker.Dir)} {
		chat.Prompt("The upload test fails about one run in ten. Find out why, and fix it.").Reply("I will run it until it fails.")
		chat.Call("Bash", fixture.Fields{"command": "go test ./internal/upload -run TestRetry -count=50"}).Result(true)
		chat.Call("Read", fixture.Fields{"file_path": "internal/upload/retry.go"}).Result(false)
		chat.Call("Edit", fixture.Fields{"file_path": "internal/upload/retry.go"}).Result(false)
		chat.Reply("The retry loop **reused a closed body**, so a second attempt sent nothing.\n\n" +
			"1. `retry.go` now opens the body for each attempt.\n2. The test passed 500 times in a row.\n\n```\nbody, err := request.GetBody()\n```")
	}
}

func (s *site) writeHistory(rows []agent.Agent) {
	start := agent.Stamp(time.Now().Add(-6 * time.Hour))
	lines := []string{fixture.JSON(s.t, fixture.Fields{"version": 1, "mark": "start", "time": start})}
	for minute := 1; minute < 360; minute++ {
		for i, row := range rows {
			if state := map[int]agent.State{0: agent.Working, 20: agent.NeedsInput, 22 + i%8*2: agent.Working, 50: agent.Idle}[(minute+13*i)%(70+i%8*9)]; state != "" {
				lines = append(lines, fixture.JSON(s.t, fixture.Fields{
					"version": 1, "time": start.Add(time.Duration(minute) * time.Minute), "id": row.ID, "tool": row.Tool, "name": row.Name, "to": state,
					"worktree": agent.Worktree{Repo: "acme/app", Branch: fmt.Sprint("eng-", 610+i%8)},
				}))
			}
		}
	}
	s.Write(".local/state/reconciler/history/"+start.Format("20060102T150405.000Z")+".jsonl", strings.Join(lines, "\n")+"\n")
}
