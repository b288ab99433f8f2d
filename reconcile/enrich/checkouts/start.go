package checkouts

import (
	"context"
	"errors"
	"strings"

	"reconciler/reconcile/system/worktree"
)

// StartPoint returns where a new branch starts: the newest copy of the base branch, as last fetched.
// Where the copies have diverged it is the local one.
func (r *Reader) StartPoint(ctx context.Context, in worktree.Repository) (name, commit string, err error) {
	repo := &repository{Repository: in, reader: r}
	if err := repo.findBases(ctx); err != nil {
		return "", "", err
	}
	if len(repo.bases) == 0 {
		return "", "", errors.New("the repository has no base branch with a commit; give --base or --here")
	}
	start := repo.bases[0]
	for _, b := range repo.bases {
		if strings.HasPrefix(b.ref, localPrefix) {
			start = b
		}
	}
	return start.name(), start.tipID, nil
}
