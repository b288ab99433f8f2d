package prices

import (
	"regexp"
	"testing"
	"time"
)

func TestNamesFindTheirModel(t *testing.T) {
	table := New("", nil)
	for name, want := range map[string]string{
		"claude-haiku-4-5-20251001": "claude-haiku-4-5", "claude-sonnet-4-6[1m]": "claude-sonnet-4-6",
		"us.anthropic.claude-opus-5-20260101-v1:0": "claude-opus-5", "anthropic/claude-opus-4.6": "claude-opus-4-6",
		"GPT-5.4": "gpt-5.4", "gpt-5.4-mini": "gpt-5.4-mini", "gemini-2.5-pro": "gemini-2.5-pro", "gemini-2.5-pro-tts": "gemini-2.5-pro-tts",
		"claude-opus-5-99": "", "gpt-6.3-astra": "gpt-6.3-astra", "gpt-6.3-astra-2026-11-30": "gpt-6.3-astra", "claude-sonnet-4-5": "claude-sonnet-4-5", "scripted": "", "": "",
	} {
		got := ""
		if model := table.Find(name); model != nil {
			got = model.ID
		}
		if got != want {
			t.Errorf("%q finds %q, want %q", name, got, want)
		}
	}
}

func TestRatesFollowTheDateAndThePromptsSize(t *testing.T) {
	model := New("", nil).Find("claude-opus-4-6")
	change := time.Date(2026, 3, 13, 0, 0, 0, 0, time.UTC).UnixMilli()
	for _, c := range []struct {
		at, prompt int64
		input      float64
	}{{change - 1, 200_000, 5}, {change - 1, 200_001, 10}, {change, 200_001, 5}} {
		if got := model.Rates(c.at, c.prompt).Input; got != c.input {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAnOverrideCoversEveryNameOfItsModel(t *testing.T) {
	table := New("", map[string]Rates{"claude-haiku-4-5": {Input: 77}, "My-Model": {Input: 77}, "claude-opus-4-6[fast]": {Input: 77}})
	for _, name := range []string{"claude-haiku-4-5-20251001", "my-model", "local/my-model", "claude-opus-4-6[fast]"} {
		if got := table.Find(name).Rates(1, 1).Input; got != 77 {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestEveryModelHasRatesAndPatternsThatCompile(t *testing.T) {
	var compile func(Match)
	compile = func(m Match) {
		regexp.MustCompile(m.Regex)
		for _, inner := range append(m.Or, m.And...) {
			compile(inner)
		}
		if m.Not != nil {
			compile(*m.Not)
		}
	}
	for _, model := range Embedded().Models {
		compile(model.Match)
		if rates := model.Rates(1, 1); min(rates.Input, rates.Output) <= 0 {
			t.Errorf("%s: %+v", model.ID, rates)
		}
	}
}
