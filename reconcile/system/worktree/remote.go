package worktree

// RepoName returns the owner/name in a remote's URL, as Location.Repo has it. It is "" for a local remote.
func RepoName(remote string) string { return repoName(remote) }
