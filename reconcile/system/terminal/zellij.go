package terminal

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"reconciler/reconcile/system/process"
)

type zellijPane struct {
	request
	server      process.Info
	session, id string // the id is such as terminal_3
}

func (r request) openZellij(p place) (pane, error) {
	number, socket := p.variables.Get("ZELLIJ_PANE_ID"), r.zellijSocket(p.provider)
	if _, err := strconv.ParseUint(number, 10, 32); err != nil || socket == "" {
		return nil, errors.New("its pane in Zellij is not known")
	}
	// A socket is DIR/VERSION/SESSION.
	r = r.with("ZELLIJ_SOCKET_DIR=" + filepath.Dir(filepath.Dir(socket)))
	return zellijPane{r, p.provider, filepath.Base(socket), "terminal_" + number}, nil
}

// firstZellijSocket returns the socket that a server was started with, or "" for a client.
func (r request) firstZellijSocket(info process.Info) string {
	args := r.processes.Args(info.PID)
	if i := slices.Index(args, "--server"); i >= 0 && i+1 < len(args) {
		return args[i+1]
	}
	return ""
}

// zellijSocket returns a server's socket. Renaming a session renames it, and it is then the one
// that no server was started with, if there is just one.
func (r request) zellijSocket(server process.Info) string {
	first := r.firstZellijSocket(server)
	if _, err := os.Lstat(first); err == nil || first == "" {
		return first
	}
	var taken, renamed []string
	for _, info := range r.running("zellij") {
		taken = append(taken, r.firstZellijSocket(info))
	}
	entries, _ := os.ReadDir(filepath.Dir(first))
	for _, entry := range entries {
		if path := filepath.Join(filepath.Dir(first), entry.Name()); entry.Type() == os.ModeSocket && !slices.Contains(taken, path) {
			renamed = append(renamed, path)
		}
	}
	if len(renamed) != 1 {
		return ""
	}
	return renamed[0]
}

func (z zellijPane) command(args ...string) []string {
	return append([]string{"zellij", "--session=" + z.session, "action"}, args...)
}

func (z zellijPane) action(ctx context.Context, args ...string) (string, error) {
	return z.run(ctx, z.command(args...)...)
}

// focused returns the pane that each attached terminal is in.
func (z zellijPane) focused(ctx context.Context) ([]string, error) {
	listed, err := z.action(ctx, "list-clients")
	var panes []string
	for line := range strings.Lines(listed) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] != "CLIENT_ID" {
			panes = append(panes, fields[1])
		}
	}
	return panes, err
}

// client returns the process that shows the session: one that names it, or else the only client.
func (z zellijPane) client() (process.Info, bool) {
	clients := slices.DeleteFunc(z.running("zellij"), func(info process.Info) bool { return info.TTY == "" })
	for _, info := range clients {
		if len(clients) == 1 || slices.Contains(z.processes.Args(info.PID), z.session) {
			return info, true
		}
	}
	return process.Info{}, false
}

func (z zellijPane) focus(ctx context.Context) (Arrival, error) {
	focused, err := z.focused(ctx)
	switch {
	case err != nil:
		return Arrival{}, err
	case len(focused) == 0:
		return z.attach("zellij", "attach", z.session)
	case !slices.Contains(focused, z.id):
		_, err = z.action(ctx, "focus-pane-id", z.id)
		if err != nil {
			err = z.search(ctx)
		}
	}
	if err != nil || z.inside(z.server) {
		return Arrival{}, err
	}
	if client, ok := z.client(); ok {
		return z.focusClient(ctx, "Zellij", client)
	}
	return Arrival{Note: "Zellij now shows it in the terminal that is attached to " + z.session}, nil
}

// search serves Zellij before 0.44.1, which cannot focus a pane by its id. It goes once round the
// panes of each tab, so a tab that does not have the pane is left as it was.
func (z zellijPane) search(ctx context.Context) error {
	layout, err := z.action(ctx, "dump-layout")
	if err != nil {
		return err
	}
	for _, floating := range zellijTabs(layout) {
		if found, err := z.searchLayer(ctx); found || err != nil {
			return err
		}
		// In a tab with no floating pane, this action would open one.
		if floating {
			_, _ = z.action(ctx, "toggle-floating-panes")
			if found, err := z.searchLayer(ctx); found || err != nil {
				return err
			}
			_, _ = z.action(ctx, "toggle-floating-panes")
		}
		if _, err := z.action(ctx, "go-to-next-tab"); err != nil {
			return err
		}
	}
	return errors.New("its pane cannot be reached in this version of Zellij; 0.44.1 can focus any pane")
}

func (z zellijPane) searchLayer(ctx context.Context) (found bool, err error) {
	for visited := map[string]bool{}; ; {
		focused, err := z.focused(ctx)
		state := strings.Join(focused, " ")
		found = slices.Contains(focused, z.id)
		if found || err != nil || visited[state] {
			return found, err
		}
		visited[state] = true
		if _, err := z.action(ctx, "focus-next-pane"); err != nil {
			return false, err
		}
	}
}

// zellijTabs reads dump-layout. For each tab, from the focused one on, it tells whether it has floating panes.
func zellijTabs(layout string) []bool {
	var floating []bool
	first, inTab := 0, false
	for line := range strings.Lines(layout) {
		switch {
		case strings.HasPrefix(line, "    tab "):
			if strings.Contains(line[strings.LastIndexByte(line, '"')+1:], " focus=true") {
				first = len(floating)
			}
			floating, inTab = append(floating, false), true
		case strings.HasPrefix(line, "    }"):
			inTab = false
		case inTab && strings.HasPrefix(line, "        floating_panes"):
			floating[len(floating)-1] = true
		}
	}
	return slices.Concat(floating[first:], floating[:first])
}

func (z zellijPane) read(ctx context.Context) (string, error) {
	if text, err := z.action(ctx, "dump-screen", "--ansi", "--pane-id", z.id); err == nil {
		return text, nil
	}
	focused, err := z.focused(ctx)
	if err != nil {
		return "", err
	}
	if !slices.Equal(focused, []string{z.id}) {
		return "", errors.New("before version 0.44, Zellij can only read the pane that has the focus")
	}
	return z.runIntoPipe(ctx, z.command("dump-screen")...)
}

func (z zellijPane) inFront(ctx context.Context) (bool, error) {
	if focused, err := z.focused(ctx); !slices.Contains(focused, z.id) {
		return false, err
	}
	client, ok := z.client()
	if !ok {
		return false, errors.New("no terminal is known to show its Zellij session")
	}
	return z.clientInFront(ctx, client)
}
