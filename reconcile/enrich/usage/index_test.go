package usage_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/enrich/usage"
)

func TestTotalsOutliveWhateverHappensToATranscript(t *testing.T) {
	b, c := claudeReply("b", 20), claudeReply("c", 300)
	for name, step := range map[string]struct {
		change func(t *testing.T, home *fixture.Home, path string)
		want   int64
	}{
		"deleted":   {func(t *testing.T, _ *fixture.Home, path string) { fixture.Must(t, os.Remove(path)) }, 10},
		"moved":     {func(t *testing.T, _ *fixture.Home, path string) { fixture.Must(t, os.Rename(path, path+"-old.jsonl")) }, 10},
		"truncated": {func(_ *testing.T, home *fixture.Home, path string) { home.Write(path, claudeReply("b", 2)+"\n") }, 12},
		"rewritten": {func(_ *testing.T, home *fixture.Home, path string) { home.Write(path, b+"\n"+c+"\n") }, 330},
		"same size": {func(t *testing.T, home *fixture.Home, path string) {
			home.Write(path+".new", b+"\n")
			fixture.Must(t, os.Rename(path+".new", path))
		}, 30},
	} {
		t.Run(name, func(t *testing.T) {
			home := fixture.NewHome(t)
			path := home.Append(transcriptPath, claudeReply("a", 10))
			read(t, home)
			step.change(t, home, path)
			wantEqual(t, sum(read(t, home)).Output, step.want)
		})
	}
}

func TestOnlyNewBytesAreRead(t *testing.T) {
	home := fixture.NewHome(t)
	padding := strings.Repeat(" ", 1000)
	home.Append(transcriptPath, padding, claudeReply("a", 10), padding)
	read(t, home)
	home.Write(transcriptPath, strings.Replace(home.Read(transcriptPath), ":10}", ":90}", 1)+claudeReply("b", 1)+"\n")
	wantEqual(t, sum(read(t, home)).Output, 11)
}

func TestALineOverTheLimitCostsOnlyItself(t *testing.T) {
	home := fixture.NewHome(t)
	home.Append(transcriptPath, `{"type":"user","image":"`+strings.Repeat("x", usage.MaxLine)+`"}`, claudeReply("a", 10))
	read(t, home)
	home.Append(transcriptPath, claudeReply("b", 1))
	wantEqual(t, sum(read(t, home)).Output, 11)
}

func TestMoreResponsesThanFitOneBatchAreAllSaved(t *testing.T) {
	home := fixture.NewHome(t)
	var lines strings.Builder
	const count = usage.BatchSize + 1
	for i := range count + 1 { // The last repeats the first.
		fmt.Fprintf(&lines, `{"message":{"id":"%d","usage":{"output_tokens":1}}}`+"\n", i%count)
	}
	home.Write(transcriptPath, lines.String())
	wantEqual(t, sum(read(t, home)).Output, count)
}

func TestAFileThatCannotBeReadCostsOnlyItselfAndIsNamedEachTime(t *testing.T) {
	home := fixture.NewHome(t)
	home.Append(transcriptPath, claudeReply("a", 10))
	bad := []string{
		home.Write(".codex/sessions/rollout-a.jsonl.zst", "not compressed"),
		home.Write(".local/share/kilo/kilo.db", strings.Repeat("not a database", 100)),
		home.Write(".cline/data/sessions/a/a.messages.json", `{"messages": [`),
		home.Path(".claude/projects/app/pipe.jsonl"),
	}
	fixture.Must(t, syscall.Mkfifo(bad[3], 0o600))
	for range 2 {
		responses, problems := updateIndex(t, home)
		wantEqual(t, sum(responses).Output, 10)
		wantEqual(t, len(problems), len(bad))
		fixture.WantIn(t, fmt.Sprint(problems), bad...)
	}
}

func TestWorktreesCountAsTheirRepositoryEvenOnceTheyAreRemoved(t *testing.T) {
	home := fixture.NewHome(t)
	home.Repo("app", "acme/app")
	local := home.Repo("local", "acme/local")
	home.Git(local, "remote", "remove", "origin")
	linked := home.Worktree("app", "app-login", "login")
	for i, dir := range []string{home.Path("app"), linked, home.Path("app/.claude/worktrees/removed"), local, home.Worktree("local", "local-fix", "fix"), "/nowhere/app"} {
		home.Append(transcriptPath, strings.Replace(claudeReply(fmt.Sprint(i), 1), "/nowhere/app", dir, 1))
	}
	read(t, home)
	home.Git("app", "worktree", "remove", linked)
	home.Append(transcriptPath, strings.Replace(claudeReply("late", 1), "/nowhere/app", linked, 1))
	requests := map[string]int{}
	for _, r := range read(t, home) {
		requests[r.Repo]++
	}
	wantEqual(t, requests, map[string]int{"acme/app": 4, local: 2, "/nowhere/app": 1})
}

// The samples were made from agents.txtar. If a key changed, its responses would count twice.
func TestAnIndexOfEachVersionOpensWholeAndKnowsItsResponses(t *testing.T) {
	want := billed(read(t, recordedHome(t, unchanged)))
	for _, name := range []string{"testdata/index-v1.db", "testdata/index-v2.db"} {
		sample, err := os.ReadFile(name)
		fixture.Must(t, err)
		for _, home := range []*fixture.Home{fixture.NewHome(t), recordedHome(t, unchanged)} {
			home.Write(usage.IndexPath(home.Env), string(sample))
			wantEqual(t, billed(read(t, home)), want)
		}
	}
}

func TestTranscriptsOfAnIndexOfVersion1AreReadAgain(t *testing.T) {
	sample, err := os.ReadFile("testdata/index-v1.db")
	fixture.Must(t, err)
	searched := strings.NewReplacer(`"web_search_requests":0`, `"web_search_requests":1`).Replace
	home := recordedHome(t, searched)
	home.Write(usage.IndexPath(home.Env), string(sample))
	got, want := sum(read(t, home)), sum(read(t, recordedHome(t, searched)))
	if got.Searches == 0 || got.Searches != want.Searches || got.Requests != want.Requests {
		t.Errorf("got %+v, want %+v, with searches", got, want)
	}
}

func TestOnlyItsOwnerCanReadTheIndex(t *testing.T) {
	home := fixture.NewHome(t)
	read(t, home)
	info, err := os.Stat(usage.IndexPath(home.Env))
	fixture.Must(t, err)
	wantEqual(t, info.Mode(), 0o600)
}
