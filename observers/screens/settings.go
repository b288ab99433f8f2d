package screens

import (
	"encoding/json"
	"time"

	"github.com/tailscale/hujson"

	"reconciler/reconcile/system/fileio"
)

// Settings reads a tool's JSON files. These may hold keys, so only the fields of T are kept.
type Settings[T any] struct{ files fileio.Cache[T] }

// Load takes a missing file as an empty one, and returns false for one that cannot be used.
func (s *Settings[T]) Load(path string) (T, bool) {
	value, err := s.files.Load(path, fileio.Small, func(data []byte, _ time.Time) (T, error) {
		var value T
		data, err := hujson.Standardize(append(fileio.TrimBOM(data), '\n'))
		if err == nil {
			err = json.Unmarshal(data, &value)
		}
		return value, err
	})
	return value, err == nil || fileio.Missing(err)
}
