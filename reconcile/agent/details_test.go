package agent

import (
	"reflect"
	"testing"
	"time"
)

// fill gives every field a value that is not zero.
func fill(v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(1, 0)))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString("x")
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

func TestEveryDetailIsMerged(t *testing.T) {
	var full Details
	fill(reflect.ValueOf(&full).Elem())
	for _, got := range []Details{full.Or(Details{}), Details{}.Or(full)} {
		if !reflect.DeepEqual(got, full) {
			t.Errorf("got %+v, want %+v", got, full)
		}
	}
}
