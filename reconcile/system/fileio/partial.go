package fileio

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"time"
)

// rewriteTime is how long a program is assumed to need, at most, to rewrite a file in place.
const rewriteTime = 10 * time.Second

// ErrPartial matches the error for a JSON file that is probably being rewritten in place.
var ErrPartial = errors.New("the file is being rewritten")

type partialError struct{ error }

func (partialError) Is(target error) bool { return target == ErrPartial }

func (e partialError) Unwrap() error { return e.error }

// MarkPartial makes the error from parsing a JSON file match ErrPartial, if the file has only just
// been modified and is empty or cut short. The message stays the same.
func MarkPartial(err error, data []byte, modified time.Time) error {
	if err == nil || time.Since(modified).Abs() > rewriteTime {
		return err
	}
	cause := json.NewDecoder(bytes.NewReader(TrimBOM(data))).Decode(new(json.RawMessage))
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		return partialError{err}
	}
	return err
}
