package worktree

import "testing"

func TestRepoName(t *testing.T) {
	for want, remotes := range map[string][]string{
		"acme/app": {
			"https://example.com/acme/app", "https://example.com/acme/app.git/", "http://example.com:8080/acme/app.git",
			"https://user:secret@example.com/acme/app.git", "https://example.com/acme/app.git?token=secret#x",
			"ssh://git@example.com:2222/acme/app.git", "git://example.com/acme/app", "git+ssh://git@[::1]/acme/app",
			"git@example.com:acme/app.git", "alias:acme/app", "git@example.com:/acme/app/.git", "git@[::1]:acme/app.git",
			"https://example.com/group/acme/app.git", "https://org@example.com/org/acme/_git/app", "git@example.com:v3/org/acme/app",
			"helper::https://user:secret@example.com/acme/app",
		},
		"~me/app":  {"git@example.com:~me/app"},
		"Acme/a.b": {"example.com:Acme/a.b.git"},
		"app":      {"example.com:app.git", "ssh://example.com/app"},
		"": {
			"", "origin", "/srv/acme/app.git", "../acme/app", "./a:b/c", "~/acme/app", "file:///srv/acme/app", "file://host/acme/app",
			"/srv/https://example.com/acme/app", "https://example.com", "ext::ssh -i key host:acme/app",
			"https://user:sec/ret@example.com/app", "https://user:123/secret@example.com/app", "user:secret@example.com:acme/app",
			"example.com:acme/\x1b[2J", "https://example.com/acme/%1b",
		},
	} {
		for _, remote := range remotes {
			if got := RepoName(remote); got != want {
				t.Errorf("RepoName(%q) = %q, want %q", remote, got, want)
			}
		}
	}
}

func TestLoopOfIncludes(t *testing.T) {
	h := newHome(t)
	h.sh(`printf '[include]\npath = .gitconfig\npath = ./.gitconfig\n' >.gitconfig`)
	h.expect("acme/app", "main")
	h.expect("acme/app", "main")
	h.expectCalls(1)
}

func TestConfigEditedInPlaceWithinOneTick(t *testing.T) {
	h := newHome(t)
	for _, name := range []string{"o/a", "o/b", "o/c", "o/d", "o/e"} {
		write(t, h.dir+"/app/.git/config", "[remote \"origin\"]\nurl = h:"+name)
		h.expect(name, "main")
	}
}

func TestARepositoryWithNoServerIsNamedByItsFolder(t *testing.T) {
	h := newHome(t)
	h.sh(`git clone -q app local; git -C local worktree add -q ../linked; git -C app worktree add -q ../named
		git clone -q --bare app hub.git; git -C hub.git worktree add -q ../spoke
		git clone -q --bare app nest/.bare; git -C nest/.bare worktree add -q ../egg`)
	for dir, want := range map[string]string{
		"named": "acme/app", "local": h.dir + "/local", "linked/web": h.dir + "/local", "spoke": h.dir + "/hub.git", "nest/egg": h.dir + "/nest",
	} {
		if got := h.find(dir).RepoName(); got != want {
			t.Errorf("%s is in the repository %q, want %q", dir, got, want)
		}
	}
}
