// Package lenient decodes the JSON that agents write. One name often means different things in
// different kinds of record or in different versions, so a field of an unexpected type is left as it was.
package lenient

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"
)

// Decode reads data into a struct or a slice, and reports whether it was JSON of that kind.
func Decode(data []byte, into any) bool {
	_, err := Skipped(json.Unmarshal(data, into))
	return err == nil && string(bytes.TrimSpace(data)) != "null"
}

// Skipped takes an error from package json. If that is only about a field's type, it returns the
// field's name and no error.
func Skipped(err error) (field string, _ error) {
	wrong, isType := errors.AsType[*json.UnmarshalTypeError](err)
	if isType && wrong.Field != "" {
		return wrong.Field, nil
	}
	return "", err
}

// Present is a field of which only this is kept: that it is there, and not null.
type Present bool

// UnmarshalJSON implements json.Unmarshaler.
func (p *Present) UnmarshalJSON(data []byte) error {
	*p = string(data) != "null"
	return nil
}

// Time is an RFC 3339 field. Any other value leaves it zero, and does not cost the whole line.
type Time struct{ time.Time }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(data []byte) error {
	// An offset can carry a time out of the years that JSON output allows.
	if t.Time.UnmarshalJSON(data) != nil || t.Year() < 1970 || t.Year() > 9000 {
		t.Time = time.Time{}
	}
	return nil
}
