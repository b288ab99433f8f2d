package checkouts

import (
	"bytes"
	"context"
	"encoding/binary"
	"strings"

	"reconciler/reconcile/system/fileio"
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
	var entries []indexEntry
	for _, record := range records(out) { // "H 100644 ID 0\tPATH"
		info, path, _ := strings.Cut(record, "\t")
		tag, info, _ := strings.Cut(info, " ")
		mode, info, _ := strings.Cut(info, " ")
		blob, _, _ := strings.Cut(info, " ")
		entries = append(entries, indexEntry{path, mode, blob, tag != "H"})
	}
	return entries, nil
}

// isPlainIndex reports whether an index file certainly has no hidden entry and no submodule. That
// saves the list a process for each merged worktree; prune reads every file regardless. idSize is the
// length of an object id in bytes. See gitformat-index(5).
func isPlainIndex(path string, idSize int) bool {
	const (
		header    = "DIRC\x00\x00\x00\x02" // Version 2 cannot hold --skip-worktree.
		modeAt    = 24
		idAt      = 40
		flagBits  = 0xf000 // --assume-unchanged, and the stage of a conflict
		submodule = 0o160000
	)
	data, err := fileio.Read(path, fileio.Large)
	rest, ok := bytes.CutPrefix(data, []byte(header))
	if err != nil || !ok || len(rest) < 4 {
		return false
	}
	count, rest := binary.BigEndian.Uint32(rest), rest[4:]
	flagsAt := idAt + idSize
	nameAt := flagsAt + 2
	for range count {
		if len(rest) < nameAt || binary.BigEndian.Uint32(rest[modeAt:]) == submodule || binary.BigEndian.Uint16(rest[flagsAt:])&flagBits != 0 {
			return false
		}
		// One to eight NULs end the name, and pad the entry to a multiple of eight.
		size := (nameAt + bytes.IndexByte(rest[nameAt:], 0) + 8) &^ 7
		rest = rest[min(size, len(rest)):]
	}
	// A split index has this extension, and keeps most of its entries in another file.
	return !bytes.Contains(rest, []byte("link"))
}
