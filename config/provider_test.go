package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const leastProvider = `[[provider]]
name = "acme"
root = "~/runs"
fields.work_dir = "dir"
fields.run_state = "status"
fields.started_at = "started"
`

func parseProviders(text string) (*Config, error) {
	return Parse(Env{"HOME=/home/user"}, "/config.toml", []byte(text))
}

func TestProviderDefaultsArePrintedAndLoadAgain(t *testing.T) {
	cfg, err := parseProviders(leastProvider + strings.Replace(leastProvider, `"acme"`, "\"other\"\ntool = \"acme\"\npriority = 0", 1))
	if err != nil {
		t.Fatal(err)
	}
	first, second := cfg.Providers[0], cfg.Providers[1]
	got := []any{first.Tool, first.Root, first.Layout, *first.Priority, first.Time.Format, first.Liveness.Kind, *first.Liveness.TTL, second.Tool, *second.Priority}
	want := []any{"acme", "/home/user/runs", FilePerAgent, 150, RFC3339, ByTTL, Seconds(900), "acme", 0}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	again, err := parseProviders(cfg.Commented())
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(cfg.Commented(), again.Commented()); diff != "" {
		t.Error(diff)
	}
}

func TestABadProviderBlockNamesItsKey(t *testing.T) {
	swap := func(from, to string) string { return strings.Replace(leastProvider, from, to, 1) }
	for text, want := range map[string]string{
		swap(`name = "acme"`, ""):                   "number 1: provider.name",
		swap(`"acme"`, `"My Tool"`):                 "not a tool name",
		swap(`root = "~/runs"`, ""):                 "provider.root: is required",
		swap("~/runs", "runs"):                      "must be an absolute path",
		swap("~/runs", "~/runs/*.json"):             "never a pattern",
		swap(`fields.work_dir = "dir"`, ""):         `"acme": provider.fields.work_dir: is required`,
		swap(`"dir"`, `".dir"`):                     "not a dotted path",
		swap(`"dir"`, `"$.dir"`):                    "not a dotted path",
		swap(`"dir"`, `"runs[0].dir"`):              "not a dotted path",
		swap(`"dir"`, `"$(pwd)"`):                   "not a dotted path",
		swap("work_dir", "workdir"):                 `did you mean "provider.fields.work_dir"`,
		swap("[[provider]]", "[provider]"):          "write [[provider]]",
		leastProvider + leastProvider:               `two blocks are named "acme"`,
		leastProvider + `tool = "A"`:                "provider.tool",
		leastProvider + `layout = "single-file"`:    `did you mean "single_file"`,
		leastProvider + `list = "runs"`:             `needs layout = "single_file"`,
		leastProvider + `priority = -1`:             "provider.priority",
		leastProvider + `time.format = "unix"`:      "provider.time.format",
		leastProvider + `liveness.kind = "command"`: "provider.liveness.kind",
		leastProvider + `liveness.kind = "pid"`:     "provider.fields.pid: is required",
		leastProvider + `fields.pid = "pid"`:        `needs liveness.kind = "pid"`,
		leastProvider + `liveness.ttl_secs = 0`:     "provider.liveness.ttl_secs",
		leastProvider + `run_state.busy = ["x"]`:    `unknown key "provider.run_state.busy"`,

		leastProvider + `run_state = {working = ["on"], idle = ["ON "]}`: "under both working and idle",
	} {
		switch _, err := parseProviders(text); {
		case err == nil:
			t.Errorf("got %v, want %q, for\n%s", err, want, text)
		case !strings.Contains(err.Error(), want):
			t.Errorf("got %v, want %q, for\n%s", err, want, text)
		}
	}
}
