//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/hack/model"
)

// A parked machine has one tool's sessions, which the test starts, kills and resumes.
type parked struct {
	*machine
	agent
	app    string
	daemon *exec.Cmd
}

func (m *machine) parked(a agent, settings string) *parked {
	p := &parked{machine: m, agent: a, app: m.repo("app")}
	for _, variable := range a.setUp(m, p.app) {
		name, value, _ := strings.Cut(variable, "=")
		m.Setenv(name, value)
	}
	m.Setenv("TERM", "xterm-256color")
	m.Setenv("CI", "")
	command := strings.Join(strings.Fields(a.command), `", "`)
	m.configure(fmt.Sprintf("%s\n[sessions.command]\n%s = [\"%s\"]\n", settings, a.tool, command))
	m.reconciler("once")
	m.Chdir(p.app)
	return p
}

func (p *parked) startDaemon() {
	p.daemon = exec.Command("reconciler", "run")
	if err := p.daemon.Start(); err != nil {
		p.Fatal(err)
	}
}

func (p *parked) stopDaemon() {
	_ = p.daemon.Process.Signal(syscall.SIGTERM)
	_ = p.daemon.Wait()
}

// killAll signals every process of this private process table, as a shutdown does, but for the daemon.
func (p *parked) killAll() {
	p.Helper()
	began := time.Now()
	p.until(func() error {
		var left []string
		for line := range strings.Lines(p.run("ps", "-eo", "pid=,stat=,comm=")) {
			fields := strings.Fields(line)
			pid, _ := strconv.Atoi(fields[0])
			if pid == 1 || pid == os.Getpid() || p.daemon != nil && pid == p.daemon.Process.Pid || fields[1][0] == 'Z' || fields[2] == "ps" {
				continue
			}
			left = append(left, fields[2])
			if time.Since(began) > 5*time.Second {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			} else if time.Since(began) < 100*time.Millisecond || fields[2] == "tmux:" {
				_ = syscall.Kill(pid, syscall.SIGTERM)
			}
		}
		if len(left) > 0 {
			return fmt.Errorf("%q still run", left)
		}
		return nil
	})
	p.terminals = nil
}

// at returns the terminal of the agent with that label.
func (p *parked) at(label string) *terminal {
	p.Helper()
	var listing struct{ Agents []row }
	if err := json.Unmarshal([]byte(p.reconciler("who", "--json", label)), &listing); err != nil || len(listing.Agents) != 1 {
		p.Fatalf("who %s lists %+v, error %v", label, listing.Agents, err)
	}
	term := &terminal{m: p.machine, pane: listing.Agents[0].Terminal.Tmux}
	p.terminals = append(p.terminals, term)
	return term
}

// expectLabels waits until the agents that run, and the sessions that are lost, have these labels.
func (p *parked) expectLabels(running, lost string) {
	p.Helper()
	p.within(stale, func() error {
		var listing struct{ Agents, Lost []struct{ Label string } }
		err := json.Unmarshal([]byte(p.reconciler("who", "--json")), &listing)
		join := func(rows []struct{ Label string }) string {
			var labels []string
			for _, r := range rows {
				labels = append(labels, r.Label)
			}
			slices.Sort(labels)
			return strings.Join(labels, " ")
		}
		if err == nil && (join(listing.Agents) != running || join(listing.Lost) != lost) {
			stored, _ := os.ReadFile(filepath.Join(p.home, ".local/state/reconciler/sessions/sessions.jsonl"))
			err = fmt.Errorf("%q run and %q are lost, want %q and %q; stored:\n%s", join(listing.Agents), join(listing.Lost), running, lost, stored)
		}
		return err
	})
}

// awaitStored waits until the stored line of the session with that name has these texts.
func (p *parked) awaitStored(name string, texts ...string) {
	p.Helper()
	p.within(stale, func() error {
		stored, _ := os.ReadFile(filepath.Join(p.home, ".local/state/reconciler/sessions/sessions.jsonl"))
		for line := range strings.Lines(string(stored)) {
			if !slices.ContainsFunc(append(texts, `"name":"`+name+`"`), func(text string) bool { return !strings.Contains(line, text) }) {
				return nil
			}
		}
		return fmt.Errorf("%s is not stored with %q:\n%s", name, texts, stored)
	})
}

// byHand starts an agent in a shell, gives it a turn and names it.
func (p *parked) byHand(name string) *terminal {
	p.Helper()
	term := p.start(p.agent, p.app)
	term.prompt(name + " SAY")
	term.await(model.Done(name))
	p.until(func() error {
		rows, err := p.who()
		i := slices.IndexFunc(rows, func(r row) bool { return r.Terminal.Tmux == term.pane && r.LastTurn == "completed" })
		if i < 0 {
			return fmt.Errorf("who lists %+v, error %w", rows, err)
		}
		p.reconciler("name", rows[i].ID, name)
		return nil
	})
	p.awaitStored(name, `"prompted":true`, `"watched":true`)
	return term
}

// threeSessions leaves one that `new` started, one that was started by hand, and one that was quit.
func (p *parked) threeSessions() {
	p.step("one with new, one by hand, and one that is quit")
	p.reconciler("new", "fresh", "--tool", p.tool, "fresh SAY")
	p.at("fresh").await(model.Done("fresh"))
	quit := p.byHand("quitter")
	quit.prompt(map[bool]string{true: "/quit", false: "/exit"}[p.tool == "pi"])
	quit.awaitShell()
	p.awaitStored("quitter", `"end":"closed"`)
	p.byHand("manual")
	p.expectLabels("fresh manual", "")
}

func (p *parked) expectBack(windows string) {
	p.Helper()
	p.expectLabels("fresh manual", "")
	for _, name := range []string{"fresh", "manual"} {
		p.at(name).await(model.Done(name))
	}
	if got := p.windows(); got != windows {
		p.Errorf("the agents are in the windows %q, want %q", got, windows)
	}
}

func (p *parked) windows() string {
	const format = "#{session_name}:#{window_index} "
	return p.at("fresh").format(format) + p.at("manual").format(format)
}

func TestSessionsSurviveAShutdown(t *testing.T) {
	for _, a := range []agent{claude, codex, opencode, opencode2, kilo, pi, gemini, qwen, copilot} {
		t.Run(strings.Fields(a.command)[0], func(t *testing.T) {
			isolated(t, func(m *machine) {
				p := m.parked(a, "")
				p.startDaemon()
				p.threeSessions()
				windows := p.windows()

				p.step("the agents end before the daemon")
				p.killAll()
				p.expectLabels("", "fresh manual")
				p.stopDaemon()
				p.startDaemon()
				p.reconciler("resume", "--all")
				p.expectBack(windows)
				p.awaitStored("manual", `"end":"open"`, `"watched":true`)

				p.step("the daemon ends before the agents, which have had no prompt since")
				p.stopDaemon()
				p.killAll()
				p.expectLabels("", "fresh manual")
				p.startDaemon()
				p.reconciler("resume", "--all")
				p.expectBack(windows)

				p.step("stop in a turn, and resume")
				p.at("fresh").prompt("long SLOW 600")
				p.awaitStreams(1)
				p.reconciler("wait", "fresh", "--for", "working")
				p.reconciler("stop", "fresh", "--yes")
				p.awaitStreams(0)
				p.expectLabels("manual", "")
				p.reconciler("resume", "fresh")
				p.at("fresh").await(model.Done("fresh"))
				p.until(func() error {
					if report := p.reconciler("history", "--json"); strings.Count(report, `"name":"fresh"`) != 1 {
						return fmt.Errorf("the session is not one line in the history: %s", report)
					}
					return nil
				})
			})
		})
	}
}

func TestSessionsGetTheirPromptUnchanged(t *testing.T) {
	for _, a := range []agent{claude, codex, opencode, opencode2, pi, gemini} {
		t.Run(strings.Fields(a.command)[0], func(t *testing.T) {
			isolated(t, func(m *machine) {
				p := m.parked(a, "")
				const awkward = "-x $(touch made) `id` 'q' #{pane_id} é;"
				p.write("prompt", awkward+"\nodd SAY")
				p.run("sh", "-c", `reconciler new odd --tool "$0" - <prompt`, a.tool)
				p.at("odd").await(model.Done("odd"))
				if asked := p.model.Asked("odd"); !strings.Contains(asked, awkward+`\nodd SAY`) {
					p.Errorf("the model was not given the prompt as it was: %.2000s", asked[max(0, len(asked)-2000):])
				}
				for name, prompt := range map[string]string{"word": "doctor", "mark": "@bob hi"} {
					p.reconciler("new", name, "--tool", a.tool, prompt)
					p.at(name).await(prompt)
					p.reconciler("stop", name, "--yes")
				}
			})
		})
	}
}

// The session that was left stays closed, whether or not a daemon saw it happen.
func TestSessionsFollowANewConversation(t *testing.T) {
	for _, a := range []agent{claude, codex, opencode, pi, gemini} {
		t.Run(a.tool, func(t *testing.T) {
			isolated(t, func(m *machine) {
				p := m.parked(a, "")
				if a.tool == "codex" { // it has no hooks
					p.startDaemon()
				}
				p.reconciler("new", "task", "--tool", a.tool, "first SAY")
				term := p.at("task")
				term.await(model.Done("first"))
				term.prompt(map[bool]string{true: "/clear", false: "/new"}[a.tool == "claude" || a.tool == "gemini"])
				if a.tool == "codex" {
					term.choose("Use current Git worktree")
				}
				term.awaitGone(model.Done("first"))
				time.Sleep(steady) // an agent drops keys as it changes sessions
				term.prompt("second SAY")
				term.await(model.Done("second"))
				p.expect(a.tool + " idle completed")
				p.killAll()
				p.reconciler("resume", "--all")
				if rows, _ := p.who(); len(rows) != 1 {
					p.Fatalf("who lists %q, want one agent", rows)
				}
				p.at("task").await(model.Done("second"))
			})
		})
	}
}

func TestSessionsKeepTheirLimits(t *testing.T) {
	t.Run("claude", func(t *testing.T) {
		isolated(t, func(m *machine) {
			p := m.parked(claude, "")
			p.write(filepath.Join(p.home, ".config/reconciler/config.toml"), "")
			p.reconciler("new", "task", "first SAY", "--", "--permission-mode", "acceptEdits", "--disallowedTools", "WebFetch")
			term := p.at("task")
			term.await(model.Done("first"))
			term.press("BTab")
			term.await("plan mode")
			term.prompt("second SAY")
			term.await(model.Done("second"))
			p.reconciler("stop", "task", "--yes")
			fixture.WantIn(p.T, p.reconciler("resume", "task", "--json"), `"--disallowedTools","WebFetch"`)
			term = p.at("task")
			term.await("plan mode")

			p.step("it is one line of usage, under its name")
			term.prompt("third SAY")
			term.await(model.Done("third"))
			p.reconciler("name", "task", "renamed")
			p.reconciler("stop", "renamed", "--yes")
			if report := p.reconciler("usage", "--by", "session"); strings.Count(report, "renamed") != 1 || strings.Contains(report, "task") {
				p.Errorf("want one line, for renamed:\n%s", report)
			}
		})
	})
	t.Run("gemini", func(t *testing.T) {
		isolated(t, func(m *machine) {
			p := m.parked(gemini, "")
			p.reconciler("new", "task", "--tool", "gemini", "--", "--yolo", "--include-directories", p.app, "first-word")
			p.at("task").await("first-word")
			p.expect("gemini idle completed")
			p.reconciler("stop", "task", "--yes")
			resumed := p.reconciler("resume", "task", "--json")
			fixture.WantIn(p.T, resumed, p.app+`","--approval-mode=plan"]`, "it is in plan mode")
			p.at("task").await("first-word")
		})
	})
	for _, c := range []struct {
		agent agent
		shown string
	}{{gemini, "plan Shift+Tab"}, {qwen, "plan mode (shift"}, {copilot, "· Plan ·"}} {
		t.Run(c.agent.tool+"-plan", func(t *testing.T) {
			isolated(t, func(m *machine) {
				p := m.parked(c.agent, "")
				p.reconciler("new", "task", "--tool", c.agent.tool, "first SAY")
				term := p.at("task")
				term.await(model.Done("first"))
				p.expect(c.agent.tool + " idle completed")
				term.prompt("/plan")
				term.await(c.shown)
				p.reconciler("stop", "task", "--yes")
				p.reconciler("resume", "task")
				term = p.at("task")
				term.await(model.Done("first"))
				term.await(c.shown)
			})
		})
	}
	t.Run("opencode", func(t *testing.T) {
		isolated(t, func(m *machine) {
			p := m.parked(opencode, "")
			const limited = `OPENCODE_PERMISSION={"bash": "deny"}`
			p.run("env", limited, "reconciler", "new", "task", "--tool", "opencode", "first SAY")
			p.at("task").await(model.Done("first"))
			p.reconciler("stop", "task", "--yes")
			fixture.WantIn(p.T, p.run("sh", "-c", "! reconciler resume task 2>&1"), "it had OPENCODE_PERMISSION")
			p.run("env", limited, "reconciler", "resume", "task")
			p.at("task").await(model.Done("first"))
		})
	})
	t.Run("pi", func(t *testing.T) {
		isolated(t, func(m *machine) {
			p := m.parked(pi.with("--tools read"), "")
			p.write(filepath.Join(p.home, ".config/reconciler/config.toml"), "")
			p.startDaemon()
			p.byHand("task").signal(syscall.SIGTERM)
			p.expectLabels("", "task")
			fixture.WantIn(p.T, p.reconciler("resume", "task", "--json"), `"--tools","read"`)
		})
	})
}

func TestSessionsLeftoversAreFound(t *testing.T) {
	for _, a := range []agent{claude, opencode, opencode2, kilo, pi, gemini} {
		t.Run(strings.Fields(a.command)[0], func(t *testing.T) {
			isolated(t, func(m *machine) {
				p := m.parked(a, "")
				script := filepath.Join(p.home, "serve")
				p.write(script, "setsid -f python3 -m http.server 8123 --bind 127.0.0.1 >/dev/null 2>&1 </dev/null\n")
				p.reconciler("new", "task", "--here", "--tool", a.tool, "serve RUN sh "+script)
				term := p.at("task")
				term.approve(a)
				term.await(model.Done("serve"))
				awaitPort := func(in string) {
					p.until(func() error {
						var found map[string]json.RawMessage
						_ = json.Unmarshal([]byte(p.reconciler("ps", "--json")), &found)
						if !strings.Contains(string(found[in]), "8123") {
							return fmt.Errorf("the port is not among the %s:\n%s", in, p.reconciler("ps"))
						}
						return nil
					})
				}
				awaitPort("agents")
				p.run("tmux", "kill-pane", "-t", term.pane)
				awaitPort("leftovers")
				fixture.WantIn(p.T, p.reconciler("stop", "--leftovers", "--yes"), "8123")
				if conn, err := net.Dial("tcp", "127.0.0.1:8123"); err == nil {
					_ = conn.Close()
					p.Error("the server still listens")
				}
			})
		})
	}
}

func TestSessionsContinueAfterALimit(t *testing.T) {
	isolated(t, func(m *machine) {
		const settings = "[control]\nenabled = true\n[notify]\non = ['limit_lifted']\ncommand = ['sh', '-c', 'cat >>~/alerts']\n[sessions]\ncontinue_after_limit = true"
		p := m.parked(codex, settings)
		p.startDaemon()
		for _, name := range []string{"cancelled", "due"} {
			p.reconciler("new", name, "--tool", "codex", name+" LIMIT 15")
			p.until(func() error {
				if listed := p.reconciler("who", name); !strings.Contains(listed, "continues at") {
					return errors.New(listed)
				}
				return nil
			})
			if name == "cancelled" {
				p.reconciler("interrupt", name)
			}
		}
		p.reconciler("wait", "due", "--for", "idle")
		p.at("due").await("› continue")
		p.expect("codex idle completed", "codex idle failed")
		if sent := p.run("grep", "-c", `"action":"send","interface":"service"`, filepath.Join(p.home, ".local/state/reconciler/actions.jsonl")); sent != "1" {
			p.Errorf("the service sent %s prompts, want 1", sent)
		}
		if alerts := p.run("grep", "-c", "limit_lifted", filepath.Join(p.home, "alerts")); alerts != "2" {
			p.Errorf("there were %s alerts, want 2", alerts)
		}
	})
}

func TestSessionsLeaveTrustToTheOwner(t *testing.T) {
	isolated(t, func(m *machine) {
		p := m.parked(claude, "")
		p.Chdir(p.repo("other"))
		p.reconciler("new", "task", "first SAY")
		if rows, _ := p.who(); len(rows) != 1 || rows[0].State != "needs_input" {
			p.Errorf("who lists %q, want one that needs input", rows)
		}
		term := p.at("task")
		term.await("No, exit")
		time.Sleep(steady) // it ignores a key that comes just as the dialog opens
		term.press("Down", "Enter")
		term.await(model.Done("first"))
		p.expectLabels("task", "")
	})
}

func TestSessionsThatWereNeverRecordedResume(t *testing.T) {
	for _, a := range []agent{claude, codex} {
		t.Run(a.tool, func(t *testing.T) {
			isolated(t, func(m *machine) {
				p := m.parked(a, "")
				p.reconciler("new", "task", "--tool", a.tool, "first SAY")
				p.at("task").await(model.Done("first"))
				p.killAll()
				p.run("rm", "-r", filepath.Join(p.home, ".local/state/reconciler"))
				fixture.WantIn(p.T, p.reconciler("resume", "task", "--json"), "its flags were not recorded", filepath.Join(p.home, "app-task"))
				p.at("task").await(model.Done("first"))
			})
		})
	}
}
