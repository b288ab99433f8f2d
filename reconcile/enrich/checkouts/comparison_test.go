package checkouts_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile/enrich/checkouts"
)

func (h *home) compare(name string, began time.Time) *checkouts.Comparison {
	h.t.Helper()
	comparison, err := h.reader.Compare(h.t.Context(), h.Path(name), began)
	fixture.Must(h.t, err)
	h.t.Cleanup(comparison.Close)
	return comparison
}

// diffs describes each file, and then each of its added and removed lines.
func (h *home) diffs(c *checkouts.Comparison) (described []string) {
	h.t.Helper()
	for _, file := range c.Changed {
		text := strings.TrimSpace(fmt.Sprintf("%s %s %s", file.Status, file.Path, file.From))
		if file.Binary {
			text += " binary"
		}
		if !file.Uncommitted {
			text += " committed"
		}
		lines, err := c.Lines(h.t.Context(), file)
		fixture.Must(h.t, err)
		for _, line := range lines {
			if line.Kind == checkouts.AddedLine || line.Kind == checkouts.RemovedLine {
				text += fmt.Sprintf(", %d:%d %q", line.Old, line.New, line.Text)
			}
		}
		described = append(described, text)
	}
	return described
}

func TestComparison(t *testing.T) {
	withEachGit(t, func(t *testing.T, git string) {
		h := newHome(t, git)
		h.sh(`cd app; printf 'x\n\n-- a\n' >dashes; echo x >file; echo x >link; seq 100 130 >b; commit
			git config diff.suppressBlankEmpty true; git config color.ui always; git config diff.external false
			tree w; edit a 1 first; commit 'Fix é'; sed 10d a >n; mv n a; edit a 25 late; commit Second; main edit src/c 1 based; main commit
			mv b résumé.md; edit résumé.md 2 two; printf 'x\n\n++ b\n@@ -1 +1 @@' >dashes; printf '\0' >binary; printf 'one\r\n' >':*'
			rm file link; mkdir file; echo inside >file/new; ln -s a link; dd if=/dev/null of=huge bs=1048576 seek=50`)
		c := h.compare("w", time.Time{})
		want := []string{
			`added :*, 0:1 "one\r\n"`,
			`modified a committed, 1:0 "1\n", 0:1 "first\n", 10:0 "10\n", 26:0 "26\n", 0:25 "late\n"`,
			`added binary binary`,
			`modified dashes, 3:0 "-- a\n", 0:3 "++ b\n", 0:4 "@@ -1 +1 @@"`,
			`deleted file, 1:0 "x\n"`,
			`added file/new, 0:1 "inside\n"`,
			`unread huge`,
			`modified link, 1:0 "x\n", 0:1 "a"`,
			`renamed résumé.md b, 2:0 "101\n", 0:2 "two\n"`,
		}
		if diff := cmp.Diff(want, h.diffs(c)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		commits, err := c.Commits(t.Context(), 5)
		fixture.Must(t, err)
		if len(commits) != 2 || commits[0].Subject != "Second" || commits[1].Subject != "Fix é" || commits[0].Author != "Test" {
			t.Errorf("want the two commits, the newest first, got %+v", commits)
		}
	})
}

func TestComparisonBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.sh(`git init -q unborn; echo first >unborn/file`)
	if diff := cmp.Diff([]string{`added file, 0:1 "first\n"`}, h.diffs(h.compare("unborn", time.Time{}))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestComparisonOnTheBaseBranchIgnoresWhatWasPushed(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	began := time.Now().Add(time.Hour).Truncate(time.Second)
	h.sh(`cd app; echo x >before; commit; echo x >during; GIT_COMMITTER_DATE=$1 commit; git update-ref refs/remotes/origin/main HEAD`, began.Format(time.RFC3339))
	if diff := cmp.Diff([]string{`added during committed, 0:1 "x\n"`}, h.diffs(h.compare("app", began))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
