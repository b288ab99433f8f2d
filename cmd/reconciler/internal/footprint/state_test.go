package footprint

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/config"
	"reconciler/hack/fixture"
)

// purge removes what the items allow, and returns the paths of those that are kept, relative to dir.
func purge(t *testing.T, items []Item, dir string) (kept []string) {
	t.Helper()
	for _, item := range items {
		if item.Kept == "" {
			fixture.Must(t, item.Remove())
		} else {
			kept = append(kept, strings.TrimPrefix(item.Path, dir+"/"))
		}
	}
	return kept
}

// filesIn includes links, and follows none.
func filesIn(t *testing.T, dir string) (files []string) {
	t.Helper()
	fixture.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	return files
}

func wantPaths(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestAStateFolderThatIsSharedLosesOnlyOurFiles(t *testing.T) {
	home := fixture.NewHome(t)
	theirs := []string{"control", "history/2025.txt", "inbox/letter", "quotas/q3.json", "records/hooks/notes.json", "records/taxes.pdf", "usage.db/table"}
	ours := []string{
		"daemon.json.tmp", "daemon.log.1", "history/20260102T201101.608Z.jsonl", "inbox/marks.json", "quotas/claude.json",
		"records/hooks/claude.5312a223c5ebdf57.json.ended", "records/wrapper/.lock",
	}
	for _, name := range slices.Concat(theirs, ours) {
		home.Write("shared/"+name, "")
	}
	dir := home.Env.StateDir()
	fixture.Must(t, os.MkdirAll(filepath.Dir(dir), 0o700))
	fixture.Must(t, os.Symlink(home.Path("shared"), dir))

	kept := purge(t, State(home.Env, false), dir)
	wantPaths(t, "left", filesIn(t, dir), theirs...)
	wantPaths(t, "listed as kept", kept, slices.Concat([]string{dir}, theirs[:len(theirs)-1], []string{"usage.db"})...)
}

func TestALinkInTheStateFolderStays(t *testing.T) {
	home := fixture.NewHome(t)
	home.Write("disk/20260102T201101.608Z.jsonl", "")
	dir := home.Env.StateDir()
	fixture.Must(t, os.MkdirAll(dir, 0o700))
	fixture.Must(t, os.Symlink(home.Path("disk"), dir+"/history"))
	fixture.Must(t, os.Symlink(home.Write("logs/all", ""), dir+"/daemon.log"))

	wantPaths(t, "listed as kept", purge(t, State(home.Env, false), dir), "daemon.log", "history")
	wantPaths(t, "left", filesIn(t, dir), "daemon.log", "history")
	wantPaths(t, "left of the history", filesIn(t, home.Path("disk")))
}

func TestOneFolderForConfigAndStateListsAsKeptOnlyWhatStays(t *testing.T) {
	home := fixture.NewHome(t)
	for _, name := range []string{"config.toml", "usage.db", "notes"} {
		home.Write("both/reconciler/"+name, "")
	}
	env := config.Env{"HOME=" + home.Dir, "XDG_CONFIG_HOME=" + home.Path("both"), "XDG_STATE_HOME=" + home.Path("both")}
	dir := env.StateDir()
	items := slices.Concat(Config(&config.Config{Env: env, Path: dir + "/config.toml"}, false), State(env, false))
	wantPaths(t, "listed as kept", purge(t, items, dir), "notes")
	wantPaths(t, "left", filesIn(t, dir), "notes")
}
