package worktree

import (
	"strings"
	"testing"
	"unicode"
)

func FuzzGitFiles(f *testing.F) {
	const origin = "[remote \"origin\"]\n\turl = "
	f.Add("gitdir: store\n", "ref: refs/heads/main\n", ".\n", origin+"https://u:p@h/o/n.git\n", "")
	f.Add("gitdir: ./store\r\n", strings.Repeat("a", 64), "../store", "\ufeff"+origin+"\"h:o/\\\nn\"\n[url \"x:\"]\ninsteadOf = h:\n", "refs/heads/topic\n")
	f.Add("gitdir: store", "ref: refs/heads/.invalid", "", "[include]\npath = config\n[alias]\na = \"\\q", "detached HEAD")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, gitFile, head, common, config, rebased string) {
		for path, text := range map[string]string{
			".git": gitFile, "store/HEAD": head, "store/commondir": common, "store/config": config, "store/rebase-merge/head-name": rebased,
		} {
			write(t, dir+"/"+path, text)
		}
		got, err := NewResolver(nil).Find(t.Context(), dir)
		if err != nil && got != (Location{}) {
			t.Errorf("got both %+v and %v", got, err)
		}
		if got.Branch != "" && !ValidBranch(got.Branch) {
			t.Errorf("branch %q", got.Branch)
		}
		if strings.Count(got.Repo, "/") > 1 || strings.Contains(got.Repo, "@") || strings.ContainsFunc(got.Repo, unicode.IsControl) {
			t.Errorf("repository %q", got.Repo)
		}
	})
}
