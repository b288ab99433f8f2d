package land

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Save commits the checkout's changes to tracked files, and the given untracked files. If git or a
// hook refuses, the index is left as it was.
func (g Git) Save(ctx context.Context, untracked []string) (commit string, err error) {
	entries, err := g.list(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		// What was staged and then edited again exists only in the index, so it gets a commit of its own.
		if !strings.Contains(entry[:2], " ") {
			if err := g.commit(ctx, "commit", "--quiet", "-m", "Save staged work"); err != nil {
				return "", fmt.Errorf("git or one of its hooks refused the commit: %w", err)
			}
			break
		}
	}
	index, err := g.read(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	_, err = g.read(ctx, "add", "--update")
	if err == nil {
		err = g.onPaths(ctx, untracked, "add")
	}
	if err == nil {
		err = g.commit(ctx, "commit", "--quiet", "-m", "Save uncommitted work")
	}
	if err == nil {
		return g.read(ctx, "rev-parse", "HEAD")
	}
	_, undoErr := g.read(context.WithoutCancel(ctx), "read-tree", "--reset", index)
	return "", errors.Join(fmt.Errorf("git or one of its hooks refused the commit: %w", err), undoErr)
}
