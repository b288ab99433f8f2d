package worktree

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"reconciler/reconcile/system/fileio"
)

// kinds are the checkouts that must agree with git. The folder is app, the
// repository acme/app and the branch main unless given; "-" is none.
var kinds = map[string]struct {
	setup, dir, repo, branch string
	asksGit                  bool
}{
	"plain":               {},
	"subfolder":           {dir: "app/web"},
	"link to the root":    {setup: `ln -s app link`, dir: "link"},
	"link to a subfolder": {setup: `ln -s app/web link`, dir: "link"},
	"up through a link":   {setup: `ln -s app/web link`, dir: "link/.."},
	"odd folder name":     {setup: `git -C app worktree add -qb é/ü "../a b'é "`, dir: "a b'é ", branch: "é/ü"},
	"linked worktree":     {setup: `git -C app worktree add -qb eng/612 ../w`, dir: "w/web", branch: "eng/612"},
	"nested worktree":     {setup: `git -C app worktree add -q .claude/worktrees/w`, dir: "app/.claude/worktrees/w/web", branch: "w"},
	"around a worktree":   {setup: `git -C app worktree add -q web/w`},
	"relative worktree":   {setup: `needs git -C app worktree add -q --relative-paths ../w`, dir: "w", branch: "w"},
	"its main checkout":   {setup: `needs git -C app worktree add -q --relative-paths ../w`},
	"worktree of a bare":  {setup: `git clone -q --bare app b; cd b; git remote set-url origin h:o/b; git worktree add -q ../w`, dir: "w", repo: "o/b", branch: "w"},
	"separate git folder": {setup: `repo s --separate-git-dir "$HOME/store"`, dir: "s", repo: "acme/s"},
	"linked git folder":   {setup: `mv app/.git store; ln -s ../store app/.git`},
	"empty .git inside":   {setup: `mkdir app/web/.git`, dir: "app/web"},
	"submodule":           {setup: `repo lib; cd app; git submodule -q add "$HOME/lib"; git -C lib remote set-url origin h:o/lib`, dir: "app/lib/web", repo: "o/lib"},
	"dirty submodule":     {setup: `repo lib; cd app; git submodule -q add "$HOME/lib"; git commit -qm lib; echo x >lib/web/file`},
	"shallow clone":       {setup: `git clone -q --depth 1 "file://$HOME/app" c`, dir: "c", repo: "-"},
	"partial clone":       {setup: `git -C app config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$HOME/app" c`, dir: "c", repo: "-"},
	"unborn branch":       {setup: `git init -qb first new`, dir: "new", repo: "-", branch: "first"},
	"detached":            {setup: `git -C app checkout -q --detach`, branch: "-"},
	"sha256":              {setup: `repo s --object-format=sha256`, dir: "s", repo: "acme/s"},
	"sha256, detached":    {setup: `repo s --object-format=sha256; git -C s checkout -q --detach`, dir: "s", repo: "acme/s", branch: "-"},
	"index v4":            {setup: `git -C app update-index --index-version 4`},
	"split index":         {setup: `git -C app update-index --split-index`},
	"sparse index":        {setup: `git -C app sparse-checkout set --cone --sparse-index docs`},
	"many files":          {setup: `cd app; git config feature.manyFiles true; commit f x`},
	"ignored files":       {setup: `mkdir -p .config/git; echo a >.config/git/ignore; cd app; mkdir -p .git/info; echo b >.git/info/exclude; touch a b c`},
	"crlf and no modes":   {setup: `cd app; commit .gitattributes '* text eol=crlf'; rm web/file; git checkout -q web; git config core.fileMode false; chmod +x web/file`},
	"conflict":            {setup: `cd app; diverge; ! git merge -q main`, branch: "topic"},
	"mid-rebase":          {setup: `cd app; diverge; ! git rebase -q main`, branch: "topic"},
	"mid-rebase, apply":   {setup: `cd app; diverge; ! git rebase -q --apply main`, branch: "topic"},
	"detached rebase":     {setup: `cd app; diverge; git checkout -q --detach; ! git rebase -q main`, branch: "-"},
	"unusual branch keys": {setup: `cd app; git config --add remote.origin.fetch ^refs/heads/x; git config branch.main.rebase merges; git config branch.main.merge refs/pull/1/head`},
	"two URLs":            {setup: `git -C app remote set-url --add origin h:o/mirror`},
	"no origin":           {setup: `git -C app remote rename origin upstream`, repo: "-"},
	"origin per worktree": {setup: `cd app; git remote remove origin; git config extensions.worktreeConfig true; git worktree add -q ../w; git -C ../w config --worktree remote.origin.url h:o/w`, dir: "w", repo: "o/w", branch: "w"},
	"BOM, CRLF, capitals": {setup: `printf '\357\273\277[Remote "origin"]\r\n\tURL = "h:o/n.git" ; é\r\n[core]\r\n\tfileMode' >app/.git/config`, repo: "o/n"},
	"no global config":    {setup: `ln -s /dev/null .gitconfig`},
	"identity include":    {setup: `git config -f work user.name W; git config --global "includeIf.gitdir:~/.path" work; git config --global include.path absent`},
	"https to ssh":        {setup: `git config --global url.git@example.com:.insteadOf https://example.com/`},
	"unrelated insteadOf": {setup: `git config --global url.h:other/.insteadOf work:`},

	"local insteadOf":    {setup: `cd app; git remote set-url origin work:app; git config url.h:local/.insteadOf work:`, repo: "local/app", asksGit: true},
	"global insteadOf":   {setup: `git -C app remote set-url origin work:app; git config --global url.h:global/.insteadOf work:`, repo: "global/app", asksGit: true},
	"XDG insteadOf":      {setup: `mkdir -p .config/git; git config -f .config/git/config url.h:xdg/.insteadOf https://example.com/acme/`, repo: "xdg/app", asksGit: true},
	"included insteadOf": {setup: `git config -f b url.h:deep/.insteadOf https://example.com/acme/; git config -f a include.path b; git config --global include.path '~/a'`, repo: "deep/app", asksGit: true},
	"unmet condition":    {setup: `git config -f a url.h:no/.insteadOf https://example.com/acme/; git config --global includeIf.gitdir:/elsewhere/.path a`, asksGit: true},
	"included origin":    {setup: `cd app; git remote remove origin; git config -f ../a remote.origin.url h:o/included; git config include.path ../../a`, repo: "o/included", asksGit: true},
	"old section syntax": {setup: `printf '[remote.origin] url = h:o/old\n' >app/.git/config`, repo: "o/old", asksGit: true},
	"reftable":           {setup: `needs repo r --ref-format=reftable`, dir: "r", repo: "acme/r", asksGit: true},
	"reftable worktree":  {setup: `needs repo r --ref-format=reftable; git -C r worktree add -q ../w`, dir: "w", repo: "acme/r", branch: "w", asksGit: true},
	"reftable rebase":    {setup: `needs repo r --ref-format=reftable; cd r; diverge; ! git rebase -q main`, dir: "r", repo: "acme/r", branch: "topic", asksGit: true},
}

func TestAgreesWithGit(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			h.sh(kind.setup)
			dir := cmp.Or(kind.dir, "app")
			git := strings.Split(h.sh(`cd -P "`+dir+`"; git rev-parse --show-toplevel --absolute-git-dir
				git ls-remote --get-url origin; git symbolic-ref -q --short HEAD || echo; echo end`), "\n")
			want := Location{
				Path: git[0], GitDir: git[1],
				Repo:   strings.TrimPrefix(cmp.Or(kind.repo, "acme/app"), "-"),
				Branch: strings.TrimPrefix(cmp.Or(kind.branch, "main"), "-"),
			}
			if RepoName(git[2]) != want.Repo || (git[3] != want.Branch && !strings.Contains(name, "rebase")) {
				t.Fatalf("git says %q on %q, so the test is wrong to want %+v", git[2], git[3], want)
			}
			for range 3 {
				got := h.find(dir)
				got.GitDir = h.sh(`cd -P "` + got.GitDir + `"; pwd`)
				if got != want {
					t.Fatalf("got  %+v\nwant %+v", got, want)
				}
			}
			h.expectCalls(map[bool]int{true: 1}[kind.asksGit])
		})
	}
}

func TestFoldersWithNoCheckout(t *testing.T) {
	for name, c := range map[string]struct {
		setup, dir string
		want       error
	}{
		"outside git":         {``, "bin", ErrNoRepository},
		"deleted subfolder":   {`rm -r app/web`, "app/web", ErrGone},
		"dangling link":       {`ln -s nowhere app/link`, "app/link", ErrGone},
		"now below a file":    {``, "app/web/file/x", ErrGone},
		"pruned worktree":     {`git -C app worktree add -q w; rm -r app/.git/worktrees`, "app/w", ErrNoRepository},
		"bare repository":     {`git clone -q --bare app b`, "b", ErrNoRepository},
		"beside a bare one":   {`git clone -q --bare app p/.bare; echo 'gitdir: ./.bare' >p/.git`, "p", ErrNoRepository},
		"junk in .git":        {`echo junk >app/web/.git`, "app/web", ErrNoRepository},
		"junk in HEAD":        {`echo junk >app/.git/HEAD`, "app", ErrNoRepository},
		".git is a FIFO":      {`mkfifo app/web/.git`, "app/web", fileio.ErrNotRegular},
		"HEAD is a FIFO":      {`rm app/.git/HEAD; mkfifo app/.git/HEAD`, "app", fileio.ErrNotRegular},
		"HEAD is far too big": {`dd if=/dev/null of=app/.git/HEAD bs=1024 seek=2048`, "app", fileio.ErrTooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			if _, err := h.resolver.Find(t.Context(), h.dir); err == nil {
				t.Skip("the temporary folder is inside a checkout")
			}
			h.sh(c.setup)
			if got, err := h.resolver.Find(t.Context(), h.dir+"/"+c.dir); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.dir) {
				t.Errorf("got %+v, %v; want %v", got, err, c.want)
			}
		})
	}
}

func TestRelativeAndEmptyFolders(t *testing.T) {
	h := newHome(t)
	h.sh(`ln -s app/web link`)
	t.Chdir(h.dir + "/link")
	if got, err := h.resolver.Find(t.Context(), ".."); err != nil || got.Path != h.dir+"/app" {
		t.Errorf("..: got %+v, %v", got, err)
	}
	if got, err := h.resolver.Find(t.Context(), ""); !errors.Is(err, ErrNoRepository) {
		t.Errorf("no folder: got %+v, %v", got, err)
	}
}

func TestFollowsChanges(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	for name, age := range map[string]time.Duration{"fresh files": 0, "old files": time.Hour} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			h.resolver.now = func() time.Time { return time.Now().Add(age) }
			h.expect("acme/app", "main")
			for _, step := range []struct {
				script, repo, branch string
				calls                int
			}{
				{`git -C app switch -qc next`, "acme/app", "next", 0},
				{`git -C app remote set-url origin h:a/one`, "a/one", "next", 0},
				{`git config -f rules url.h:b/.insteadOf h:a/; git config --global includeIf.onbranch:next.path rules`, "b/one", "next", 1},
				{`(cd app; commit f x)`, "b/one", "next", 1},
				{`rm rules; git config -f rules url.h:other/.insteadOf h:a/`, "other/one", "next", 2},
				{`git -C app switch -q main`, "a/one", "main", 3},
				{`rm -rf .gitconfig app; repo app`, "acme/app", "main", 3},
			} {
				h.sh(step.script)
				h.expect(step.repo, step.branch)
				h.expectCalls(step.calls)
			}
		})
	}
}

func TestFollowsAReftableBranch(t *testing.T) {
	h := newHome(t)
	h.sh(`rm -rf app; needs repo app --ref-format=reftable`)
	h.expect("acme/app", "main")
	h.sh(`git -C app switch -qc next`)
	h.expect("acme/app", "next")
	h.sh(`git -C app switch -q --detach`)
	h.expect("acme/app", "")
	h.expect("acme/app", "")
	h.expectCalls(3)
}

func TestConcurrentCallersAskOnce(t *testing.T) {
	h := newHome(t)
	h.sh(`git config --global url.h:other/.insteadOf https://example.com/acme/`)
	var callers sync.WaitGroup
	for range 16 {
		callers.Go(func() {
			if got, err := h.resolver.Find(t.Context(), h.dir+"/app/web"); err != nil || got.Repo != "other/app" {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
	callers.Wait()
	h.expectCalls(1)
}

func BenchmarkFindHundredWorktrees(b *testing.B) {
	dir := b.TempDir()
	write(b, dir+"/app/.git/config", "[remote \"origin\"]\n\turl = h:o/n\n")
	var roots []string
	for i := range 100 {
		root, gitDir := fmt.Sprintf("%s/w%d", dir, i), fmt.Sprintf("%s/app/.git/worktrees/w%d", dir, i)
		write(b, root+"/.git", "gitdir: "+gitDir+"\n")
		write(b, gitDir+"/HEAD", "ref: refs/heads/topic\n")
		write(b, gitDir+"/commondir", "../..\n")
		roots = append(roots, root)
	}
	for b.Loop() {
		resolver := NewResolver([]string{"HOME=" + dir})
		for _, root := range roots {
			if found, err := resolver.Find(b.Context(), root); err != nil || found.Repo != "o/n" {
				b.Fatal(found, err)
			}
		}
	}
}
