package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"net"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"github.com/skip2/go-qrcode"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/daemon"
	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/cmd/reconciler/internal/web"
	"reconciler/config"
	"reconciler/reconcile/system/statedir"
)

func webCommand() command {
	return command{
		name:    "web",
		summary: "Serve a web page with your agents, for a second screen or a phone",
		about: `The first line of output is the page's address with its token. Any address but loopback needs cert and
key under [web]. With listen set there, the service serves the page: --open opens it and --pair prints its link.`,
		examples: `reconciler web --open
reconciler web --listen 127.0.0.1:9000 --fleet
reconciler web --pair`,
		setup: setupWeb,
	}
}

func setupWeb(in *invocation, flags *pflag.FlagSet) runner {
	listen := flags.String("listen", "", "serve at `ADDR`, in place of the config's or "+config.DefaultWebAddress)
	open := flags.Bool("open", false, "open the page in your browser")
	pair := flags.Bool("pair", false, "only print the link, with a QR code for a phone")
	newToken := flags.Bool("new-token", false, "only replace the token, which locks out every open page, and print the new link")
	selector := addViewFlags(in, flags)
	return func(ctx context.Context, _ []string) error {
		cfg, err := in.config()
		if err != nil {
			return err
		}
		address := cmp.Or(*listen, cfg.Web.Listen, config.DefaultWebAddress)
		if err := cfg.Web.CheckAddress(address); err != nil {
			return usagef("--listen: %w", err)
		}
		tokens := web.OpenTokens(cfg.Env.StateDir())
		if *newToken {
			if _, err := tokens.Replace(); err != nil {
				return err
			}
		}
		onlyPrints := *pair || *newToken
		// The service's page has none of this command's filters.
		onlyOpens := *open && flags.NFlag() == 1
		served := servedByService(cfg)
		useService := served != "" && *listen == "" && (onlyOpens || onlyPrints)
		if useService {
			address = served
		} else if *pair {
			warnIfFree(in, address)
		}
		serving := !onlyPrints && !useService
		if serving {
			daemon.Tune()
			server, err := startPage(ctx, selector, cfg, address)
			if err != nil {
				return err
			}
			defer server.Close()
			address = server.Address()
		}
		token, err := tokens.Current()
		if err != nil {
			return err
		}
		local := cfg.Web.LocalURL(address) + "/#token=" + token
		if err := in.print(local + "\n" + pairing(cfg.Web, address, token, wantsCode(in, *pair))); err != nil {
			return err
		}
		if *open {
			openOrWarn(in, cfg.Env, local)
		}
		if serving {
			<-ctx.Done() // a signal ends the process
		}
		return nil
	}
}

// servedByService returns the address at which the service serves the page now, or "". Its host is as
// the config has it, since a certificate may name that.
func servedByService(cfg *config.Config) string {
	beat := heartbeat.Find(cfg.Env).Heartbeat
	if beat == nil || beat.Page == "" || cfg.Web.Listen == "" {
		return ""
	}
	host, _, _ := net.SplitHostPort(cfg.Web.Listen)
	_, port, _ := net.SplitHostPort(beat.Page)
	return net.JoinHostPort(host, port)
}

// warnIfFree warns if nothing listens at an address of this machine.
func warnIfFree(in *invocation, address string) {
	listener, err := net.Listen("tcp", address)
	if err == nil {
		_ = listener.Close() // it was only a test
		in.warn("nothing serves the page at " + address + ": run `reconciler web`, or set listen under [web] for the service")
	}
}

func startPage(ctx context.Context, selector *selector, cfg *config.Config, address string) (*web.Server, error) {
	selector.query.Fleet = selector.query.Fleet || cfg.Web.Fleet
	backend := app.New(cfg, version)
	q, err := selector.check(ctx, backend, nil)
	if err != nil {
		return nil, err
	}
	server, err := web.Listen(address, web.NewBackend(backend, q))
	if errors.Is(err, syscall.EADDRINUSE) {
		err = fmt.Errorf("%w\nIf the service serves it there, `reconciler web --open` opens it; else choose a port with --listen", err)
	}
	return server, err
}

// wantsCode reports whether to print the QR code, which is of no use in a pipe unless it was asked for.
func wantsCode(in *invocation, asked bool) bool { return asked || term.IsTerminal(int(in.stdout.Fd())) }

// pairing returns the link for a phone as text and as a QR code, or says why there is none.
func pairing(settings config.Web, address, token string, wanted bool) string {
	host, _, _ := net.SplitHostPort(address)
	switch {
	case !wanted:
		return ""
	case settings.PublicURL == "" && (config.IsLoopback(host) || settings.LocalURL(address) != "https://"+address):
		return "To pair a phone, set public_url under [web] to the address at which it reaches this page.\n"
	}
	link := settings.URL(address) + "/#token=" + token
	code, err := qrcode.New(link, qrcode.Low)
	if err != nil {
		return link + "\n"
	}
	// White on black, whatever the terminal's own colours are.
	text := ""
	for line := range strings.Lines(code.ToSmallString(false)) {
		text += "\x1b[97;40m" + strings.TrimSuffix(line, "\n") + "\x1b[0m\n"
	}
	return text + "Scan this with your phone, or open " + link + "\n"
}

func openOrWarn(in *invocation, env config.Env, link string) {
	if err := openInBrowser(env, link); err != nil {
		in.warn("no browser was opened: " + err.Error())
	}
}

// openInBrowser passes the link in a private file, since every user can read a command line.
func openInBrowser(env config.Env, link string) error {
	path := statedir.WebLink.In(env.StateDir())
	page := `<!doctype html><meta http-equiv="refresh" content="0;url=` + html.EscapeString(link) + `">`
	if err := statedir.Write(path, []byte(page)); err != nil {
		return err
	}
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	cmd := exec.Command(opener, path)
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // it may run for as long as the browser does
	return nil
}
