package main

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
)

func TestTheIndexIsCurrent(t *testing.T) {
	want, err := generate()
	fixture.Must(t, err)
	got, err := os.ReadFile("../../resources/catalogue/index_generated.go")
	fixture.Must(t, err)
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("run `go generate ./resources/catalogue`:\n%s", diff)
	}
}
