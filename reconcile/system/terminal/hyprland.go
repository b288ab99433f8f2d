package terminal

import (
	"context"
	"fmt"
	"strings"
)

type hyprland struct{ request }

func (h hyprland) windows(ctx context.Context) ([]window, error) {
	type client struct {
		Address, Title string
		PID            int
	}
	var clients []client
	var active client
	if err := h.runJSON(ctx, &clients, "hyprctl", "-j", "clients"); err != nil {
		return nil, err
	}
	err := h.runJSON(ctx, &active, "hyprctl", "-j", "activewindow")
	var windows []window
	for _, c := range clients {
		windows = append(windows, window{c.Address, c.PID, c.Title, c.Address == active.Address})
	}
	return windows, err
}

// raise tries both syntaxes, because a Lua config (0.55 and later) takes only the second. hyprctl can
// exit 0 after a refusal, so its answer decides.
func (h hyprland) raise(ctx context.Context, id string) error {
	var answer string
	for _, dispatch := range []string{"focuswindow address:" + id, fmt.Sprintf("hl.dsp.focus({ window = %q })", "address:"+id)} {
		answer, _ = h.run(ctx, "hyprctl", "dispatch", dispatch)
		if strings.TrimSpace(answer) == "ok" {
			return nil
		}
	}
	return fmt.Errorf("hyprctl did not focus the window: %.200s", strings.TrimSpace(answer))
}
