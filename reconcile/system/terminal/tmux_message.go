package terminal

import (
	"context"
	"errors"
	"os"
	"strings"
	"syscall"

	"reconciler/reconcile/agent"
)

// Announce shows a line in the status bar of every terminal that is attached to one of the user's
// tmux servers, and rings its bell. It returns how many terminals it reached.
func (c Controller) Announce(ctx context.Context, text string) (reached int, err error) {
	r := c.request()
	for _, s := range r.tmuxServers() {
		count, failure := r.announce(ctx, s, text)
		reached, err = reached+count, errors.Join(err, failure)
	}
	return reached, err
}

func (r request) announce(ctx context.Context, s tmuxServer, text string) (reached int, err error) {
	clients, err := r.tmuxClients(ctx, s)
	for _, client := range clients {
		_, failure := r.tmux(ctx, s, "display-message", "-c", client.device, "-d", "5000", "--", TmuxMessage(text))
		err = errors.Join(err, failure)
		if failure == nil {
			reached++
			ring(client.device)
		}
	}
	return reached, err
}

// TmuxClients counts the terminals that Announce would reach.
func (c Controller) TmuxClients(ctx context.Context) (count int) {
	r := c.request()
	for _, s := range r.tmuxServers() {
		clients, _ := r.tmuxClients(ctx, s)
		count += len(clients)
	}
	return count
}

// TmuxMessage escapes text for display-message, which expands formats, styles and strftime's
// conversions. The final space keeps tmux from taking a last semicolon for the end of the command.
func TmuxMessage(text string) string {
	return strings.NewReplacer("#", "##", "%", "%%").Replace(agent.Printable(text)) + " "
}

// ring writes a bell to a terminal as a program's output, so no program receives it as input.
func ring(device string) {
	if fd, err := syscall.Open(device, os.O_WRONLY|syscall.O_NOCTTY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0); err == nil {
		_, _ = syscall.Write(fd, []byte("\a"))
		_ = syscall.Close(fd)
	}
}
