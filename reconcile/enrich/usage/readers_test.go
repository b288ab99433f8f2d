package usage_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/rogpeppe/go-internal/txtar"

	"reconciler/config"
	"reconciler/hack/corpus"
	"reconciler/hack/fixture"
	"reconciler/observers"
	"reconciler/reconcile/enrich/usage"
)

// recordedHome has what real agents wrote, with each file's text passed through change.
func recordedHome(t *testing.T, change func(string) string) *fixture.Home {
	home := fixture.NewHome(t)
	archive, err := txtar.ParseFile("testdata/agents.txtar")
	fixture.Must(t, err)
	for _, f := range archive.Files {
		switch text := string(f.Data); filepath.Ext(f.Name) {
		case ".sql":
			fixture.Must(t, database(t, home, "opencode", text).Close())
		case ".project_root":
			home.Write(f.Name, text)
		default:
			home.Write(f.Name, change(text))
		}
	}
	return home
}

func unchanged(text string) string { return text }

// database makes a tool's database, and leaves it open as the tool would.
func database(t *testing.T, home *fixture.Home, tool, sql string) *sqlite3.Conn {
	db, err := sqlite3.Open(home.Write(".local/share/"+tool+"/"+tool+".db", ""))
	fixture.Must(t, err)
	t.Cleanup(func() { db.Close() })
	fixture.Must(t, db.Exec("PRAGMA journal_mode = WAL; BEGIN;"+sql+"; COMMIT"))
	return db
}

func TestWhatRealAgentsWroteAddsUpToWhatTheyWereBilled(t *testing.T) {
	counts := func(requests, input, output, read, write int64) corpus.Counts {
		return corpus.Counts{Requests: requests, Input: input, Output: output, CacheRead: read, CacheWrite: write}
	}
	// A first reply was billed 11, 22, 33 and 44, and a fork's 101, 202, 303 and 404, or one more of
	// each in OpenCode 2. Other replies took 10 and 2, or 10 and 5 in Claude. Several agents count
	// cache writes as input, and Cline leaves out 5 tokens of reasoning.
	want := map[string]corpus.Counts{
		"claude 958116cf":   counts(6, 61, 47, 33, 44),
		"claude 66bfec9f":   counts(1, 101, 202, 303, 404),
		"codex 01a2b1c4":    counts(1, 11, 22, 33, 44),
		"pi 01a2b1c5":       counts(1, 11, 22, 33, 44),
		"gemini 72138c1f":   counts(1, 55, 22, 33, 0),
		"qwen 4da27501":     counts(2, 65, 24, 33, 0),
		"kimi session_":     counts(3, 75, 26, 33, 0),
		"grok 01a2b1c5":     counts(1, 55, 22, 33, 0),
		"cline 17982788":    counts(1, 11, 17, 33, 44),
		"opencode d4e3bb8e": counts(3, 75, 26, 33, 0),
		"opencode d4e3b394": counts(1, 505, 202, 303, 0),
		"opencode d4e3b095": counts(3, 32, 27, 34, 45),
		"opencode d4e3b026": counts(1, 102, 203, 304, 405),
	}
	for name, change := range map[string]func(string) string{
		"as written":       unchanged,
		"BOM and CRLF":     func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		"spaces":           strings.NewReplacer(`":`, `" : `, `,"`, ` , "`).Replace,
		"no final newline": strings.TrimSpace,
	} {
		t.Run(name, func(t *testing.T) {
			responses := read(t, recordedHome(t, change))
			wantEqual(t, sumBy(responses, func(r usage.Response) string { return r.Tool + " " + strings.TrimPrefix(r.Session, "ses_")[:8] }), want)
			for _, r := range responses {
				if r.Dir != "/nowhere/app" {
					t.Errorf("%s: the folder is %q", r.Tool, r.Dir)
				}
			}
		})
	}
}

func TestClaudesCostEqualsItsOwnFigure(t *testing.T) {
	var responses []usage.Response
	for _, r := range read(t, recordedHome(t, unchanged)) {
		if r.Tool == "claude" {
			responses = append(responses, r)
		}
	}
	const totalCostUSD = 0.0079472
	if got := sum(responses).Cost; math.Abs(got-totalCostUSD) > 1e-12 {
		t.Errorf("got %v, want %v", got, totalCostUSD)
	}
}

func TestImpossibleCountsAreLeftOut(t *testing.T) {
	home := fixture.NewHome(t)
	for i, count := range []string{"-5", "1e300", "99999999999999999999999", `"7"`, "null", "[3]"} {
		home.Append(transcriptPath, strings.Replace(claudeReply(fmt.Sprint(i), 77), "77", count, 1))
	}
	home.Append(transcriptPath, strings.Replace(claudeReply("float", 77), "77", "12.0", 1))
	wantEqual(t, sum(read(t, home)).Output, 12)
}

func TestOldCodexSessionsWithTheSameCountsAreBothCounted(t *testing.T) {
	home := fixture.NewHome(t)
	for _, id := range []string{"a", "b"} {
		home.Append(".codex/sessions/rollout-"+id+".jsonl", `{"type":"session_meta","payload":{"id":"`+id+`"}}`,
			`{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"output_tokens":5},"last_token_usage":{"output_tokens":5}}}}`)
	}
	wantEqual(t, sum(read(t, home)).Output, 10)
}

func TestAGeminiChatThatWasConvertedFromTheOldFormatCountsOnce(t *testing.T) {
	home := fixture.NewHome(t)
	message := func(id string) string {
		return `{"id":"` + id + `","type":"gemini","tokens":{"output":3,"thoughts":2}}`
	}
	home.Write(".gemini/tmp/app/chats/session-1.json", `{"sessionId":"s","messages":[`+message("a")+`,`+message("b")+`]}`)
	home.Append(".gemini/tmp/app/chats/session-1.jsonl", `{"sessionId":"s"}`, message("b"), message("c"), message("c"))
	wantEqual(t, sum(read(t, home)).Output, 15)
}

func TestTheLatestFigureOfEachQuotaIsKept(t *testing.T) {
	home := fixture.NewHome(t)
	seen := time.Date(2026, 10, 1, 10, 0, 0, 0, time.UTC)
	resets := seen.Add(time.Hour)
	codex := func(name string, at time.Time, percent int) {
		home.Append(".codex/sessions/"+name+".jsonl", fmt.Sprintf(`{"timestamp":%q,"type":"event_msg","payload":{"type":"token_count","info":null,"rate_limits":{"limit_id":"codex",`+
			`"primary":{"used_percent":%d.5,"window_minutes":300,"resets_at":%d},"secondary":{"used_percent":7,"window_minutes":10080}}}}`, at.Format(time.RFC3339), percent, resets.Unix()))
		read(t, home)
	}
	home.Append(transcriptPath, fmt.Sprintf(`{"type":"assistant","timestamp":"2026-10-01T10:00:00Z","quotaLimits":{"status":"rejected","resetsAt":%d,"rateLimitType":"five_hour"}}`, resets.Unix()))
	codex("newer", seen, 42)
	codex("older", seen.Add(-time.Minute), 10)
	index, err := usage.Open(t.Context(), usage.IndexPath(home.Env))
	fixture.Must(t, err)
	defer index.Close()
	quotas, err := index.Quotas()
	fixture.Must(t, err)
	wantEqual(t, quotas, []usage.Quota{
		{Tool: "claude", WindowMinutes: 300, UsedPercent: 100, ResetsAt: resets, SeenAt: seen},
		{Tool: "codex", WindowMinutes: 300, UsedPercent: 42.5, ResetsAt: resets, SeenAt: seen},
		{Tool: "codex", WindowMinutes: 10080, UsedPercent: 7, SeenAt: seen},
	})
}

const openCodeTables = `CREATE TABLE session (id, parent_id, directory, time_created);
CREATE TABLE message (id, session_id, time_created, time_updated, data);
CREATE TABLE part (message_id, data);
INSERT INTO session VALUES ('s', NULL, '/nowhere/app', 1000);`

func TestRowsOfAnOpenDatabaseAreCountedOnceTheyAreFilledIn(t *testing.T) {
	home := fixture.NewHome(t)
	db := database(t, home, "opencode", openCodeTables+`INSERT INTO message VALUES ('m', 's', 1000000, 1000000, '{"tokens":{"output":0}}')`)
	wantEqual(t, sum(read(t, home)).Requests, 0)
	fixture.Must(t, db.Exec(`UPDATE message SET time_updated = 2000000, data = '{"tokens":{"output":5}}'`))
	wantEqual(t, sum(read(t, home)).Output, 5)
	fixture.Must(t, db.Exec(`INSERT INTO message VALUES ('imported', 's', 1001, 1001, '{"tokens":{"output":20}}')`))
	wantEqual(t, sum(read(t, home)).Output, 25)
}

func TestAClosedDatabaseIsLeftAsItWas(t *testing.T) {
	home := recordedHome(t, unchanged)
	path := home.Path(".local/share/opencode/opencode.db")
	before := home.Read(path)
	read(t, home)
	entries, err := os.ReadDir(filepath.Dir(path))
	fixture.Must(t, err)
	wantEqual(t, len(entries), 1)
	wantEqual(t, home.Read(path) == before, true)
}

func TestKilosParentIsNotChargedForItsSubagentAgain(t *testing.T) {
	home := fixture.NewHome(t)
	database(t, home, "kilo", openCodeTables+`
		INSERT INTO session VALUES ('child', 's', '/nowhere/app', 1000);
		INSERT INTO message VALUES ('a', 's', 1001, 1001, '{"cost":3,"tokens":{"output":5}}'), ('b', 'child', 1002, 1002, '{"cost":2,"tokens":{"output":5}}');
		INSERT INTO part VALUES ('a', '{"type":"step-finish","cost":1}'), ('a', '{"type":"tool","input":{"type":"step-finish"}}')`)
	wantEqual(t, sum(read(t, home)).Cost, 3)
}

func FuzzNoReaderPanics(f *testing.F) {
	f.Add([]byte(claudeReply("a", 1)))
	all := observers.UsageFormats(&config.Config{})
	f.Fuzz(func(_ *testing.T, line []byte) {
		for tool := range all {
			usage.ReadLine(all, tool, line)
		}
	})
}

func TestNoPartOfALineCounts(t *testing.T) {
	line, all := []byte(claudeReply("a", 123)), formats(fixture.NewHome(t))
	for n := range line {
		if len(usage.ReadLine(all, "claude", line[:n])) > 0 {
			t.Errorf("%s counts", line[:n])
		}
	}
}
