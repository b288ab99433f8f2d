package checkouts

import (
	"context"
	"strings"

	"reconciler/reconcile/system/worktree"
)

// indexEntry is one file of the index.
type indexEntry struct {
	path, mode, blob string
	// hidden is set by --assume-unchanged and --skip-worktree, under which git reports no edit.
	hidden bool
}

const submoduleMode = "160000"

func (r *Reader) readIndex(ctx context.Context, path string) ([]indexEntry, error) {
	out, err := r.git(ctx, path, worktree.Call{Args: []string{"ls-files", "-z", "-v", "--stage"}})
	if err != nil {
		return nil, err
	}
	all := records(out)
	entries := make([]indexEntry, 0, len(all))
	for _, record := range all { // "H 100644 ID 0\tPATH"
		info, path, _ := strings.Cut(record, "\t")
		tag, info, _ := strings.Cut(info, " ")
		mode, info, _ := strings.Cut(info, " ")
		blob, _, _ := strings.Cut(info, " ")
		entries = append(entries, indexEntry{path, mode, blob, tag != "H"})
	}
	return entries, nil
}

// hasHiddenEntry is much cheaper than readIndex, whose ids are most of what git prints.
func (r *Reader) hasHiddenEntry(ctx context.Context, path string) (bool, error) {
	out, err := r.git(ctx, path, worktree.Call{Args: []string{"ls-files", "-z", "-v"}})
	for record := range strings.SplitSeq(out, "\x00") {
		if record != "" && record[0] != 'H' {
			return true, err
		}
	}
	return false, err
}
