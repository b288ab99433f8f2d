package main

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile/system/process"
)

// pauseGit makes the first git pause for which a shell condition holds. $* is its arguments.
func (y *yard) pauseGit(condition string) {
	fixture.Must(y.t, os.Remove(y.Path("bin/git")))
	y.script("bin/git", "if "+condition+"; then pause; fi\nexec "+fixture.Quote(y.git)+` "$@"`)
}

// landUntilPaused starts a land, and returns once something that it runs has paused.
func (y *yard) landUntilPaused(flags ...string) (job *fixture.Job, paused int) {
	y.t.Helper()
	job = y.Launch(append([]string{"land", "login", "--yes"}, flags...)...)
	fixture.Eventually(y.t, "land has paused", func() bool {
		_, err := os.Stat(y.Path("paused"))
		return err == nil
	})
	paused, _ = strconv.Atoi(strings.TrimSpace(y.Read("paused")))
	return job, paused
}

// killWithChildren kills a job and the processes between it and the one that has paused.
func (y *yard) killWithChildren(job *fixture.Job, paused int) {
	lineage := slices.Collect(process.NewTable().Lineage(paused))
	n := slices.IndexFunc(lineage, func(info process.Info) bool { return info.PID == job.Process.Pid })
	for _, info := range slices.Backward(lineage[:n+1]) {
		fixture.Must(y.t, process.Signal(info, syscall.SIGKILL))
	}
}

func TestLandKilledAtAnyStepIsFinishedByTheNext(t *testing.T) {
	const onMain = `[ $1 = %s ] && grep -q refs/heads/main && . ~/functions && pause; true`
	steps := map[string]func(*yard){
		"making the scratch worktree": func(y *yard) { y.pauseGit(`echo "$*" | grep -q 'worktree add'`) },
		"committing":                  func(y *yard) { y.script("app/.git/hooks/commit-msg", "pause") },
		"checking":                    func(y *yard) { y.script("check", "pause") },
		"before the move":             func(y *yard) { y.pauseGit(`echo "$*" | grep -q -e --ff-only`) },
		"between two files": func(y *yard) {
			y.script("smudge", `[ "$(pwd -P)" != "$HOME/app" ] || pause; exec cat`)
			y.sh(`mkdir -p app/.git/info; echo 'new filter=slow' >app/.git/info/attributes; git -C app config filter.slow.smudge ~/smudge`)
		},
		"before the branch": func(y *yard) {
			y.sh("hook reference-transaction '" + strings.Replace(onMain, "%s", "prepared", 1) + "'")
		},
		"after the branch": func(y *yard) { y.script("app/.git/hooks/post-merge", "pause") },
		"after the stop":   func(y *yard) { y.pauseGit(`grep -qs '"stop"' ` + fixture.Quote(y.Env.StateDir()+"/actions.jsonl")) },
	}
	withEachGit(t, func(t *testing.T, git string) {
		for step, prepare := range steps {
			// Killed alone, land leaves its git running. Killed with it, as by a power cut, git leaves locks.
			for _, how := range []string{"alone", "with git and --squash"} {
				t.Run(step+"/"+how, func(t *testing.T) {
					t.Parallel()
					y := newYard(t, git, "")
					y.sh("echo mine >>app/z")
					old, squash := y.sh("git -C app rev-parse main"), "--squash="+strconv.FormatBool(how != "alone")
					prepare(y)
					job, paused := y.landUntilPaused(squash)
					if how == "alone" {
						fixture.Must(t, job.Process.Kill())
					} else {
						y.killWithChildren(job, paused)
					}
					job.Result()
					if y.sh("git -C app rev-parse main") != old {
						y.want("git -C app show main:a main:new", "changed\nnew")
					}
					if step != "checking" { // that one is left for the next land to end
						y.Write("go", "")
					}
					t.Log(y.OK("land", "login", "--yes", squash))
					y.wantLanded("M z")
					y.want("git -C app rev-parse main^1; cat app/a app/new", old+"\nchanged\nnew")
					fixture.Eventually(t, "what had paused has ended", func() bool { return !alive(paused) })
				})
			}
		}
	})
}

func TestLandKeepsAnEditThatWasMadeAfterAKill(t *testing.T) {
	t.Parallel()
	y := newYard(t, "git", "")
	y.script("app/.git/hooks/reference-transaction", `[ $1 = prepared ] && grep -q refs/heads/main && pause; true`)
	y.killWithChildren(y.landUntilPaused())
	y.sh("echo mine >>app/a")
	y.wantRefusal("in the way: a;", "land", "login", "--yes")
	y.want("cat app/a; git -C app status --porcelain --no-renames | cut -c4-", "changed\nmine\na")
}

func TestLandReadsTheRecordOfVersion1(t *testing.T) {
	t.Parallel()
	y := newYard(t, "git", "")
	y.sh(`from=$(git -C app rev-parse main); git -C app merge -q --no-edit login; to=$(git -C app rev-parse main); git -C app reset -q --soft $from
		echo '{"version":1,"scratch":"/none","move":{"base":"main","checkout":"'$HOME/app'","from":"'$from'","to":"'$to'"}}' >app/.git/reconciler-land.json`)
	y.OK("land", "login", "--yes")
	y.wantLanded("")
}

func TestLandAndRemoveFinishARemovalThatWasKilled(t *testing.T) {
	t.Parallel()
	const moved = `r=app/.git/reconciler-removals/X; mkdir -p $r; printf '1\0%s\0login\0' ~/login >$r/paths; mv app/.git/worktrees/login $r/git; `
	const hidden = moved + "mv login .reconciler-removing-X; "
	for name, state := range map[string]string{"git folder moved": moved, "hidden": hidden, "deleting": hidden + "touch $r/deleting"} {
		for _, command := range [][]string{{"land", "login", "--yes"}, {"worktrees", "remove", "login", "--yes"}} {
			t.Run(name+"/"+command[0], func(t *testing.T) {
				t.Parallel()
				y := newYard(t, "git", "")
				y.OK("land", "login", "--yes", "--keep")
				y.OK("stop", "login", "--yes")
				y.sh(state)
				y.OK(command...)
				y.wantLanded("")
			})
		}
	}
}

func TestLandChecksAgainWhenTheBaseMoves(t *testing.T) {
	withEachGit(t, func(t *testing.T, git string) {
		for name, c := range map[string]struct{ check, want string }{
			"forwards":    {"[ -e late ] || commit app late", ""},
			"backwards":   {"[ ! -e gone ] || git -C ~/app reset -q --hard HEAD~", ""},
			"red with it": {"[ ! -e late ] && commit app late", "failed on the merged result"},
			"each time":   {"commit app late $$", "moved during each of 3 checks"},
			"conflicting": {"commit app a theirs", "conflicts with main in a"},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				y := newYard(t, git, "")
				y.sh("commit app gone")
				y.script("check", "git rev-parse HEAD >~/checked; "+c.check)
				if c.want != "" {
					y.wantRefusal(c.want, "land", "login", "--yes")
					y.want("git -C app status --porcelain; git -C app rev-list --count main..login", "2")
					return
				}
				wantTexts(t, y.OK("land", "login", "--yes"), "main has moved")
				y.wantLanded("")
				y.want("git -C app rev-parse main", y.sh("cat checked"))
			})
		}
		for name, prepare := range map[string]string{"at the last moment": "", "at the last moment, checked out nowhere": "git -C app switch -qc side"} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				y := newYard(t, git, "")
				y.sh(prepare)
				y.pauseGit(`echo "$*" | grep -q -e --ff-only -e update-ref`)
				job, _ := y.landUntilPaused()
				late := y.sh("commit app late; git -C app update-ref refs/heads/main HEAD; git -C app rev-parse main; touch go")
				wantTexts(t, job.Result().Stdout, "main has moved", "Landed")
				y.wantLanded("")
				y.want("git -C app rev-parse main^1", late)
			})
		}
	})
}

func TestLandBringsBackNoCommitThatTheBaseDropsMeanwhile(t *testing.T) {
	t.Parallel()
	y := newYard(t, "git", "")
	y.sh("commit app mistake; git -C login merge -q --no-edit main")
	y.script("check", "[ ! -e ~/app/mistake ] || git -C ~/app reset -q --hard HEAD~")
	y.wantRefusal("main has dropped commits", "land", "login", "--yes")
	y.want("git -C app log -1 --format=%s main", "Write other")
	wantTexts(t, y.OK("land", "login", "--dry-run"), "Write mistake")
}

func TestLandRefusesWhatChangesDuringTheCheck(t *testing.T) {
	t.Parallel()
	for want, change := range map[string]func(*yard, *fixture.Job){
		"in the middle of a turn": func(y *yard, _ *fixture.Job) { y.claude.SetStatus("busy", "") },
		"which was shown":         func(y *yard, _ *fixture.Job) { y.sh("commit login more") },
		"uncommitted changes":     func(y *yard, _ *fixture.Job) { y.sh("touch login/more") },
		"in the way: new":         func(y *yard, _ *fixture.Job) { y.sh("touch app/new") },
		"interrupted": func(y *yard, job *fixture.Job) {
			fixture.Must(y.t, job.Process.Signal(os.Interrupt))
			job.Warned("interrupted")
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			y := newYard(t, "git", "")
			old := y.sh("git -C app rev-parse main")
			y.script("check", "pause")
			job, _ := y.landUntilPaused()
			change(y, job)
			y.Write("go", "")
			if result := job.Result(); result.Code == 0 || !strings.Contains(result.Stderr, want) || !y.isRunning() {
				t.Errorf("got %+v, want a failure with %q that leaves the agent running", result, want)
			}
			y.want("git -C app rev-parse main; find . -name 'reconciler-land*'", old)
			if diff := cmp.Diff([]string{"land false"}, y.journal()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestLandsTakeTurns(t *testing.T) {
	withEachGit(t, func(t *testing.T, git string) {
		y := newYard(t, git, "")
		y.sh("git -C app worktree add -q -b second ../second; commit second two")
		y.addAgent("second")
		y.script("check", "pause; ls new two >~/checked 2>/dev/null; true")
		first, _ := y.landUntilPaused()
		second := y.Launch("land", "second", "--yes")
		fixture.Eventually(t, "the second waits", func() bool { return strings.Contains(second.Output(), "Waiting for another land") })
		y.Write("go", "")
		for _, job := range []*fixture.Job{first, second} {
			if result := job.Result(); result.Code != 0 {
				t.Errorf("got %+v, want exit 0", result)
			}
		}
		y.wantLanded("")
		y.want("cat checked app/two", "new\ntwo\ntwo")
	})
}
