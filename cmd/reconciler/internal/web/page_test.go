package web_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

// The tests here drive real Chromium. They are not parallel, since each browser is costly.

func (s *site) browse(width, height int, scheme string) *fixture.Browser {
	b := s.Browser(s.t, width, height, scheme)
	b.Open(s.address + "/#token=" + s.token)
	b.See("Live")
	return b
}

const markup = `<img src=x onerror=alert(1)>`

func controlled(t *testing.T, settings ...string) (s *site, plugin *fixture.ControlPlugin, page string) {
	if err := control.CheckNotFromAgent(0, nil); err != nil {
		fixture.Unable(t, err)
	}
	s = serve(t, fixture.ControlOn+strings.Join(settings, "\n"))
	plugin = s.StartClaude("app").StartControl()
	return s, plugin, s.address + "/#/agent/" + string(s.Only().ID)
}

func TestOnAPhoneARequestIsAnsweredAndNoOtherIs(t *testing.T) {
	s, plugin, page := controlled(t)
	b := s.browse(360, 740, "dark")
	b.Want("page.url().includes('token')", "false")
	plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": "echo " + markup + " \u202ex"})
	b.Open(page)
	b.See("echo " + markup + " <U+202E>x")
	b.Want("page.locator('main img').count()", "0")
	b.Want("page.title()", `"(1) reconciler"`)

	const approve = "page.getByRole('button', {name: 'Approve once'})"
	before := b.Do("return %s.boundingBox()", approve)
	plugin.Withdraw("r1")
	plugin.Ask("r2", "permission", "Bash", fixture.Fields{"command": "rm -rf README\nrm -rf docs"})
	b.See("Settled elsewhere", "Next request (1)")
	b.Want(approve+".isDisabled()", "true")
	b.Want(approve+".boundingBox()", before)

	b.Press("Next request (1)")
	b.See("rm -rf docs")
	b.Do("await page.getByLabel('tell the agent why').fill('Keep it')")
	b.Press("Deny")
	b.See("✓ Denied")

	plugin.Ask("r3", "question", "AskUserQuestion", fixture.Fields{"questions": []fixture.Fields{
		{"question": "Which colour?", "options": []fixture.Fields{{"label": "Green"}, {"label": "Amber"}}},
	}})
	b.Press("Next request (1)")
	b.Press("Amber")
	b.Want("audit()", "[]")
	b.Press("Answer")
	b.See("✓ Answered")
	if got, want := fmt.Sprint(plugin.Taken()), "[{answer  {r2 Keep it false []}} {answer  {r3  true [[Amber]]}}]"; got != want {
		t.Errorf("the agent got %s, want %s", got, want)
	}
}

func TestADraftOutlivesUpdatesAndALostLink(t *testing.T) {
	s, plugin, page := controlled(t)
	for i := range 30 {
		s.Declare(fmt.Sprint("bot", i), agent.Idle)
	}
	b := s.browse(1280, 600, "light")
	b.Open(page)
	const box, send = "page.getByLabel('Send a prompt')", "page.getByRole('button', {name: 'Send'})"
	b.Do("await %s.fill('half a thought'); await %[1]s.evaluate(e => e.setSelectionRange(2, 6))", box)
	b.Do("await page.locator('.inbox').evaluate(e => e.scrollTo(0, 300))")
	s.OK("name", string(s.Declare("bot29", agent.Idle)), markup)
	b.See(markup)
	b.Want(box+".evaluate(e => [e.value, e.selectionStart, e.selectionEnd, e === document.activeElement])", `["half a thought",2,6,true]`)
	b.Want("page.locator('.inbox').evaluate(e => e.scrollTop)", "300")

	fixture.Must(t, s.job.Process.Kill())
	b.See("Reconnecting")
	b.Want(send+".isDisabled()", "true")
	s.job.Result()
	s.ServePage("--listen", strings.TrimPrefix(s.address, "http://"))
	b.See("Live")
	b.Press("Send")
	b.See("Sent.")
	b.Want(box+".inputValue()", `""`)
	b.Press("Interrupt")
	b.See("Interrupted.")
	if got := plugin.Taken(); len(got) != 2 || got[0].Text != "half a thought" {
		t.Errorf("the agent got %+v", got)
	}

	b.Do("await page.locator('h1').click(); await page.keyboard.press('/'); await page.keyboard.type('CLAUDE'); await page.keyboard.press('Enter')")
	b.Want("page.locator('a.row').evaluateAll(rows => rows.map(e => e === document.activeElement))", "[true]")
	b.Press("Name")
	b.Do("await page.keyboard.type('login-bug'); await page.keyboard.press('Enter')")
	b.See("Named.")
	s.Only("login-bug")

	s.OK("web", "--new-token")
	b.See("This device is not paired")
	b.Want("audit()", "[]")
}

// TestEveryScreenIsAccessible writes a picture of each to the folder in SCREENSHOTS, if that is set.
func TestEveryScreenIsAccessible(t *testing.T) {
	for _, agents := range []int{0, 8, 200} {
		if agents > 8 && os.Getenv("SCREENSHOTS") == "" {
			continue
		}
		s := serve(t, fixture.ControlOn+"notify.desktop = false")
		screens := map[string]string{"inbox": "/", "day": "/day", "usage": "/usage", "worktrees": "/worktrees", "agent": "/agent/" + s.populate(agents)}
		for _, size := range []struct {
			name, scheme  string
			width, height int
		}{{"phone", "dark", 360, 740}, {"desktop", "light", 1360, 760}} {
			t.Run(fmt.Sprint(agents, " ", size.name), func(t *testing.T) {
				b := s.Browser(t, size.width, size.height, size.scheme)
				b.Open(s.address + "/#token=" + s.token)
				b.See("Live")
				for name, address := range screens {
					b.Open(s.address + "/#" + address)
					b.Do("await page.locator('nav [aria-current]').getByText(%q).waitFor()", strings.Replace(name, "agent", "inbox", 1))
					b.Do("await page.getByText('Loading').first().waitFor({state: 'detached'})")
					if dir := os.Getenv("SCREENSHOTS"); dir != "" {
						b.Do("await page.waitForTimeout(900); await page.screenshot({path: %q})", fmt.Sprintf("%s/%s-%d-%s.png", dir, size.name, agents, name))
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
	for i := 1; i < agents; i++ {
		tool, name := []string{"codex", "opencode", "pi"}[i%3], names[i%8]+strings.Repeat(fmt.Sprint("-", i), min(i/8, 1))
		s.OK("declare", "--id", name, "--name", name, "--tool", tool, "--worktree", names[i%8], "--state", string(states[(i-1)%7]),
			"--tasks", fmt.Sprint(i%5, "/", 4+i%3))
		rows = append(rows, agent.Agent{ID: agent.NewID(tool, name), Tool: tool, Details: agent.Details{Name: name}})
	}
	s.writeHistory(rows)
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
	return string(rows[0].ID)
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

func TestThePageKeepsTheOrderOfAFleetAsItsHostsChange(t *testing.T) {
	server := fixture.StartNATS(t, fixture.OpenNATS)
	s := serve(t, fmt.Sprintf("web.fleet = true\nfleet.url = %q\nfleet.host = 'laptop'", server.URL()))
	hosts := map[byte]*fixture.Home{}
	for _, name := range []string{"a", "b"} {
		hosts[name[0]] = fixture.NewHost(t, name, server.URL(), "heartbeat = '10m'")
	}
	b := s.browse(1360, 760, "light")
	for _, step := range []struct {
		branches string
		state    agent.State
		want     string
	}{
		{"a1 b1 a2 b2 a3", agent.Working, "a1 b1 a2 b2 a3"},
		{"b2 a2", agent.NeedsInput, "b2 a2 a1 b1 a3"},
		{"b2 a1 b3", agent.Idle, "a2 b1 a3 b2 a1 b3"},
	} {
		for branch := range strings.FieldsSeq(step.branches) {
			hosts[branch[0]].Declare(branch, step.state, "--branch", "x-"+branch)
		}
		for _, host := range hosts {
			fixture.Eventually(t, "a host publishes", func() bool { return host.Run("once").Code == 0 })
		}
		b.Do(`await page.waitForFunction(want => [...document.querySelectorAll('a.row')].map(e => e.textContent.match(/x-(..)/)[1]).join(' ') === want, %q)`, step.want)
	}
}
