package prices

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestAMergeKeepsRetiredModelsAndEarlierPrices(t *testing.T) {
	day := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	current, err := ParseCatalogue([]byte(`{"models": [
		{"id": "claude-opus-4-7", "cost": {"input": 1, "output": 2, "tiers": [{"inputTokensAbove": 100, "input": 3, "output": 4}]}},
		{"id": "New", "type": "image", "cost": {"input": 9, "output": 9}}, {"id": "New", "cost": {"input": 7, "output": 8}},
		{"id": "subscription-only", "cost": {"input": 0, "output": 0}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	merged, err := Parse(Embedded().Merge(current, "test", day.Add(time.Hour)).Encode())
	if err != nil {
		t.Fatal(err)
	}
	changed, at := merged.find("claude-opus-4-7"), day.UnixMilli()
	got := []float64{
		changed.Rates(at-1, 101).Input, changed.Rates(at, 100).Input, changed.Rates(at, 101).Input, changed.Rates(at, 1).CacheWrite1h,
		merged.find("new").Rates(1, 1).CacheRead, merged.find("claude-sonnet-4-5").Rates(at, 1).Input, Embedded().find("claude-opus-4-7").Rates(at, 1).Input,
	}
	if diff := cmp.Diff([]float64{5, 1, 3, 2, 7, 3, 5}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if model := merged.find("subscription-only"); model != nil {
		t.Errorf("a model with no price is listed as free: %+v", model)
	}
	if diff := cmp.Diff(merged.Models, merged.Merge(current, "test", day.AddDate(0, 0, 1)).Models); diff != "" {
		t.Errorf("the same prices changed the table:\n%s", diff)
	}
}

func TestADownloadedTableOfVersion1IsUsedWhereItIsTheNewer(t *testing.T) {
	const sample = `{"version":1,"source":"pi.dev","date":%q,"models":[
		{"id":"claude-opus-4-7","prices":[{"input":1,"output":2,"cache_read":1,"cache_write":1,"cache_write_1h":2}]}]}`
	for date, want := range map[string]float64{"2020-01-01": 5, "2999-01-01": 1} {
		path := filepath.Join(t.TempDir(), "prices.json")
		if err := os.WriteFile(path, fmt.Appendf(nil, sample, date), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := New(path, nil).Find("claude-opus-4-7").Rates(1, 1).Input; got != want {
			t.Errorf("with a table of %s the rate is %v, want %v", date, got, want)
		}
	}
}

func TestTiersMultiplyThePriceOrSayThatTheyAreUnknown(t *testing.T) {
	table := New("", map[string]Rates{"own": {Input: 1}, "claude-opus-4-8[fast]": {Input: 1}})
	for name, want := range map[string]string{
		"claude-opus-5-6[fast]": "2 false", "claude-opus-4-6[1m][fast]": "6 false", "claude-opus-5[fast][us]": "2.2 false", "claude-opus-4-8[fast]": "1 false",
		"gpt-6.3-astra[priority]": "2 false", "gpt-5.5[priority]": "2.5 false", "gpt-5.4[flex]": "0.5 false",
		"claude-haiku-4-5[fast]": "1 true", "claude-opus-5[priority]": "1 true", "own[priority]": "1 true",
	} {
		tariff := table.Find(name)
		if got := fmt.Sprint(tariff.Factor, tariff.UnknownTier); got != want {
			t.Errorf("%s: the factor, and whether it is unknown, are %s; want %s", name, got, want)
		}
	}
}
