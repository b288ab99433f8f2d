package daemon

import (
	"testing"
	"time"

	"reconciler/hack/fixture"
)

func TestAConfigIsAppliedOnceItStaysAsItIs(t *testing.T) {
	home := fixture.NewHome(t)
	home.Configure("hooks = false")
	file, now := &configFile{env: home.Env, wake: func() {}}, time.Now()
	_, err := file.load()
	fixture.Must(t, err)
	for i, step := range []struct {
		text  string
		after time.Duration
		want  string
	}{
		{"hooks = false", time.Hour, "nothing"},
		{"", time.Hour, "changing"}, // halfway through a save
		{"hooks = false", saveTime, "nothing"},
		{"hooks = ", time.Hour, "changing"},
		{"hooks = ", saveTime, "an error"},
		{"hooks = ", time.Hour, "nothing"},
		{"hooks = true", time.Hour, "changing"},
		{"hooks = true", saveTime - 1, "changing"},
		{"hooks = true", 1, "a config"},
	} {
		home.Configure(step.text)
		now = now.Add(step.after)
		got := "nothing"
		switch cfg, err := file.reload(now); {
		case err != nil:
			got = "an error"
		case cfg != nil:
			got = "a config"
		case file.changing.Load():
			got = "changing"
		}
		if got != step.want {
			t.Errorf("step %d: %s, want %s", i, got, step.want)
		}
	}
}
