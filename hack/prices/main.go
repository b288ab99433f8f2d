// Prices merges the models of the npm package @earendil-works/pi-ai into resources/prices/table.json.
// Run it from the top of the repository, with the folder of the installed package:
//
//	npm install --prefix DIR --ignore-scripts @earendil-works/pi-ai
//	go run ./hack/prices DIR/node_modules/@earendil-works/pi-ai
//
// The package lacks claude-opus-5-6 and claude-sonnet-5-6. Their rates in the table are those behind
// the costs that Claude Code 2.1.358 reports; hack/e2e compares the two.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"reconciler/resources/prices"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./hack/prices PACKAGE-FOLDER")
	}
	if err := generate(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func generate(dir string) error {
	var release struct {
		Name, Version string
		GeneratedAt   time.Time
	}
	for _, name := range []string{"package.json", "dist/providers/data/.manifest.json"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err = cmp.Or(err, json.Unmarshal(data, &release)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	var current []prices.Model
	for _, maker := range prices.Makers {
		data, err := os.ReadFile(filepath.Join(dir, "dist/providers/data", maker+".json"))
		if err != nil {
			return err
		}
		models, err := prices.ParseCatalogue(data)
		if err != nil {
			return fmt.Errorf("%s: %w", maker, err)
		}
		current = append(current, models...)
	}
	table := prices.Embedded().Merge(current, release.Name+" "+release.Version, release.GeneratedAt)
	return os.WriteFile("resources/prices/table.json", table.Encode(), 0o644)
}
