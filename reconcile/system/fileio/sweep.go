package fileio

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// tempMark is in the name of every temporary file: ".NAME.reconciler-tmp-BEFORE-AFTER-RANDOM".
// The name ends in no extension that an agent would load.
const tempMark = ".reconciler-tmp-"

// tempSuffix names an edit by digests of the old and new content, so that Sweep can tell how far it got.
func tempSuffix(before, after []byte) string {
	return tempMark + digest(before) + "-" + digest(after) + "-"
}

func digest(content []byte) string {
	if content == nil {
		return "none"
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(content))
}

// Sweep cleans up after a Replace or Remove of path that was killed. Call it
// under the same lock as those. With nothing to clean up, it writes nothing.
func Sweep(path string) error {
	target, err := Resolve(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	dir := filepath.Dir(target)
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		sides, ours := strings.CutPrefix(entry.Name(), tempPrefix(target))
		temp := filepath.Join(dir, entry.Name())
		if ours && holdsForeignEdit(temp, target, sides) {
			err = errors.Join(err, os.Rename(temp, target))
		} else if ours {
			err = errors.Join(err, os.Remove(temp))
		}
	}
	return err
}

// holdsForeignEdit reports whether the kill came after our change displaced
// someone else's last-moment write, and before that was put back.
func holdsForeignEdit(temp, target, sides string) bool {
	before, rest, _ := strings.Cut(sides, "-")
	after, _, _ := strings.Cut(rest, "-")
	displaced, err := Read(temp, Large)
	if err != nil || digest(displaced) == before {
		return false
	}
	held, err := Read(target, Large)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	// A prefix of our own text may be a write of ours that the kill cut short.
	return digest(held) == after && !bytes.HasPrefix(held, displaced)
}

func tempPrefix(target string) string { return "." + filepath.Base(target) + tempMark }
