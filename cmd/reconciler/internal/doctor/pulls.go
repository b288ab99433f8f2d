package doctor

import (
	"context"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/pulls"
	"reconciler/reconcile/follow/notify"
	"reconciler/reconcile/system/subprocess"
	"reconciler/reconcile/system/worktree"
)

// PullRequests says why the agents' pull requests cannot be read, from the last attempts. It asks no server.
func PullRequests(ctx context.Context, cfg *config.Config, snapshot reconcile.Snapshot) []Check {
	const name = "pull requests"
	switch {
	case cfg.GitHub.Enabled:
	case slices.Contains(cfg.Notify.On, notify.ChecksFailed):
		return []Check{{name, Warning, "they are off, so no checks_failed alert is sent", "set enabled = true under [github]"}}
	default:
		return nil
	}
	if _, err := subprocess.LookPath(cfg.Env.Get("PATH"), "gh"); err != nil {
		return []Check{{name, Error, err.Error(), "install GitHub's gh, and run `gh auth login`"}}
	}
	var trees []agent.Worktree
	for _, a := range snapshot.Agents {
		trees = append(trees, a.Worktree)
	}
	statuses, _ := pulls.NewReader(cfg.Env, worktree.NewResolver(cfg.Env)).Statuses(ctx, trees)
	var problems []string
	read := false
	for i, status := range statuses {
		switch status.PullRequestError {
		case pulls.NotYet, pulls.Lapsed:
		case "":
			read = read || trees[i].Branch != ""
		default:
			problems = append(problems, cfg.Env.Abbreviate(trees[i].RepoName())+": "+status.PullRequestError)
		}
	}
	slices.Sort(problems)
	switch {
	case len(problems) > 0:
		return []Check{{name, Warning, strings.Join(slices.Compact(problems), "\n"), "see `gh auth status`; the service needs gh on its PATH, and a login that is not a variable"}}
	case !read:
		return []Check{{name, Skipped, "GitHub has not been asked lately; `reconciler checks ID` asks now", ""}}
	}
	return []Check{{name, OK, "read through gh", ""}}
}
