package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/resources/catalogue"
)

func TestTheGeneratedCatalogueIsCurrent(t *testing.T) {
	tools, err := readTools("../../resources/catalogue")
	fixture.Must(t, err)
	if diff := cmp.Diff(tools, catalogue.All()); diff != "" {
		t.Fatalf("run `go generate ./resources/catalogue`:\n%s", diff)
	}
	want, err := generate(tools)
	fixture.Must(t, err)
	got, err := os.ReadFile("../../resources/catalogue/tools_generated.go")
	fixture.Must(t, err)
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("run `go generate ./resources/catalogue`:\n%s", diff)
	}
}

func TestAMisspeltKeyIsRefused(t *testing.T) {
	dir := t.TempDir()
	fixture.Must(t, os.WriteFile(filepath.Join(dir, "new.toml"), []byte("[process]\nname = [\"new\"]\n"), 0o600))
	if _, err := readTools(dir); err == nil || err.Error() != "new.toml: unknown key process.name" {
		t.Errorf("got %v", err)
	}
}
