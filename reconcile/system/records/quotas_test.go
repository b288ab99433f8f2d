package records

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/reconcile/agent"
)

func TestVersion1OfTheQuotasIsRead(t *testing.T) {
	const sample = `{"version":1,"quotas":[{"tool":"claude","window_minutes":300,"used_percent":42,` +
		`"resets_at":"2026-01-02T05:00:00Z","seen_at":"2026-01-02T03:00:00Z"}]}`
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "quotas"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "quotas/claude.json"), []byte(sample), 0o600); err != nil {
		t.Fatal(err)
	}
	seen := time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)
	want := []agent.Quota{{Tool: "claude", WindowMinutes: 300, UsedPercent: 42, ResetsAt: seen.Add(2 * time.Hour), SeenAt: seen}}
	if diff := cmp.Diff(want, OpenQuotas(dir).All()); diff != "" {
		t.Error(diff)
	}
}
