// Prices regenerates resources/prices from the npm package @pydantic/genai-prices. Run it from the
// top of the repository, with npm and Node on PATH:
//
//	go run ./hack/prices [VERSION]
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"reconciler/resources/prices"
)

const npmPackage = "@pydantic/genai-prices"

// makers are the providers that sell their own models. The rest resell them under the same names.
var makers = []string{"anthropic", "openai", "google", "x-ai", "deepseek", "mistral", "moonshotai", "zai", "minimax"}

// supplement has models that agents use by default, for as long as the package lacks them. The rates
// are those behind the costs that Claude Code 2.1.358 reports; hack/e2e compares the two.
var supplement = map[string]prices.Rates{
	"claude-opus-5-6":   {Input: 4, Output: 20, CacheRead: 0.2, CacheWrite: 5, CacheWrite1h: 8},
	"claude-sonnet-5-6": {Input: 2, Output: 10, CacheRead: 0.1, CacheWrite: 2.5, CacheWrite1h: 4},
}

func main() {
	version := "latest"
	if len(os.Args) > 1 {
		version = os.Args[1]
	}
	if err := generate(version, "resources/prices"); err != nil {
		fmt.Fprintln(os.Stderr, "prices:", err)
		os.Exit(1)
	}
}

func generate(version, dest string) error {
	dir, err := os.MkdirTemp("", "prices")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var release struct {
		Version string
		Time    map[string]string
	}
	if err := decodeOutput(dir, &release, "npm", "view", "--json", npmPackage+"@"+version, "version", "time"); err != nil {
		return err
	}
	if err := decodeOutput(dir, new(any), "npm", "install", "--json", "--prefix", ".", "--ignore-scripts", "--no-audit", npmPackage+"@"+release.Version); err != nil {
		return err
	}
	var providers []provider
	// With no updater set, waitForUpdate gives the data in the package.
	script := `import { waitForUpdate } from "` + npmPackage + `"; console.log(JSON.stringify(await waitForUpdate()))`
	if err := decodeOutput(dir, &providers, "node", "--input-type=module", "--eval", script); err != nil {
		return err
	}
	models, err := convert(providers)
	if err != nil {
		return err
	}
	licence, err := os.ReadFile(filepath.Join(dir, "node_modules", npmPackage, "LICENSE"))
	if err != nil {
		return err
	}
	date, _, _ := strings.Cut(release.Time[release.Version], "T")
	table, err := format(prices.Credit{Source: "Pydantic's genai-prices " + release.Version, Date: date}, models)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(dest, "table.json"), table, 0o644), os.WriteFile(filepath.Join(dest, "LICENSE"), licence, 0o644))
}

func decodeOutput(dir string, v any, argv ...string) error {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err = cmp.Or(err, json.Unmarshal(out, v)); err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	return nil
}

// format puts each model on a line of its own, so that a diff shows which prices changed.
func format(credit prices.Credit, models []prices.Model) ([]byte, error) {
	var lines [][]byte
	for _, model := range models {
		line, err := json.Marshal(model)
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return fmt.Appendf(nil, "{\"source\":%q,\"date\":%q,\"models\":[\n%s\n]}\n", credit.Source, credit.Date, bytes.Join(lines, []byte(",\n"))), nil
}
