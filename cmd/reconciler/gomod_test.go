package main

import (
	"os"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/resources/catalogue"
)

// gopsutil asks for go-m1cpu 0.1.6, whose initialiser crashes on Apple M5 in a build with cgo,
// such as `go run`. No other test would notice a downgrade.
func TestGoModRequiresAWorkingM1CPU(t *testing.T) {
	data, err := os.ReadFile("../../go.mod")
	fixture.Must(t, err)
	_, rest, found := strings.Cut(string(data), "github.com/shoenig/go-m1cpu v")
	if !found {
		t.Fatal("go.mod does not require go-m1cpu")
	}
	if version := strings.Fields(rest)[0]; catalogue.CompareVersions(version, "0.2.2") < 0 {
		t.Errorf("go.mod requires go-m1cpu %s, want 0.2.2 or later", version)
	}
}
