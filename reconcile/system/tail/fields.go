package tail

import "time"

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
