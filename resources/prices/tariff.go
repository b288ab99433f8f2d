package prices

import (
	"cmp"
	"slices"
	"strings"
)

// A Tariff is a model's prices in the tiers that a request used.
type Tariff struct {
	*Model
	// Factor multiplies the rates.
	Factor float64
	// UnknownTier means that Factor leaves out a tier.
	UnknownTier bool
	// Search is US dollars for a web search, or 0 if that is not known.
	Search float64
}

// Declined is the tier of a call that a model refused before any output. Anthropic bills that only for
// some reasons, which the counts do not give. So it adds nothing to a cost, and marks that as partial.
const Declined = "declined"

// SplitTiers splits a name such as claude-opus-5[fast][us] into the model and its tiers.
func SplitTiers(name string) (model, tiers string) {
	model, _, _ = strings.Cut(name, "[")
	return model, name[len(model):]
}

func newTariff(model *Model, tiers string) *Tariff {
	t := &Tariff{Model: model, Factor: 1}
	if strings.HasPrefix(model.ID, "claude-") || strings.HasPrefix(model.ID, "gpt-") {
		t.Search = 0.01 // Both vendors list $10 for 1,000 searches.
	}
	for tier := range strings.FieldsFuncSeq(tiers, func(r rune) bool { return r == '[' || r == ']' }) {
		factor := tierFactor(model.ID, tier)
		t.Factor *= cmp.Or(factor, 1)
		t.UnknownTier = t.UnknownTier || factor == 0
		if tier == Declined {
			t.Factor = 0
		}
	}
	return t
}

// tierFactor returns 0 for a tier whose price is not known. Anthropic's factors are those behind the
// costs that Claude Code 2.1.358 reports, and OpenAI's are those that Pi 1.10.0 applies.
func tierFactor(id, tier string) float64 {
	openAI := strings.HasPrefix(id, "gpt-5") || strings.HasPrefix(id, "gpt-6")
	switch {
	case tier == "fast" && slices.Contains([]string{"claude-opus-4-6", "claude-opus-4-7"}, id):
		return 6
	case tier == "fast" && slices.Contains([]string{"claude-opus-4-8", "claude-opus-5", "claude-opus-5-5", "claude-opus-5-6"}, id):
		return 2
	case tier == "us" && strings.HasPrefix(id, "claude-"):
		return 1.1
	case tier == "priority" && id == "gpt-5.5":
		return 2.5
	case tier == "priority" && openAI:
		return 2
	case tier == "flex" && openAI:
		return 0.5
	}
	return 0
}
