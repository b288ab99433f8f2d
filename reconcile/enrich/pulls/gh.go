package pulls

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/subprocess"
)

const (
	requestTimeout = 30 * time.Second
	// localTimeout is for a program that only reads its own config.
	localTimeout = 10 * time.Second
	// exitNeedsLogin is in `gh help exit-codes`.
	exitNeedsLogin = 4
	// spareShare is the part of the hourly quota, one in so many, that is left to the user's own work.
	spareShare = 10
)

// setupError is a failure before any request, which a process with another environment may not have.
type setupError struct{ error }

// setupOf tells apart the environments in which gh could behave differently. It covers no token's value.
func setupOf(env config.Env) string {
	return hash(fmt.Sprintln(env.Get("PATH"), env.Get("GH_HOST"), env.Get("GH_CONFIG_DIR"), hasToken(env)))
}

func hasToken(env config.Env) bool {
	names := []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	return slices.ContainsFunc(names, func(name string) bool { return env.Get(name) != "" })
}

// client runs gh for one refresh.
type client struct {
	env   config.Env
	now   func() time.Time
	hosts map[remote]string // "" for one that gh does not know
}

func newClient(env config.Env, now func() time.Time) *client {
	// These keep gh's output plain, and keep it from making requests of its own.
	plain := []string{
		"GH_DEBUG=", "DEBUG=", "GH_FORCE_TTY=", "CLICOLOR_FORCE=0", "NO_COLOR=1", "GH_PROMPT_DISABLED=1",
		"GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false",
	}
	return &client{env: slices.Concat(env, plain), now: now, hosts: map[remote]string{}}
}

func (c *client) run(ctx context.Context, timeout time.Duration, stdin string, argv ...string) (string, error) {
	name := argv[0]
	program, err := subprocess.LookPath(c.env.Get("PATH"), name)
	if err != nil {
		return "", setupError{err}
	}
	return subprocess.Command{
		Argv: append([]string{program}, argv[1:]...), Name: name, Env: c.env, Dir: "/", Stdin: stdin,
		Timeout: timeout, Terminal: subprocess.Detached, MaxOutput: fileio.Large,
	}.Output(ctx)
}

// hostOf returns the host to ask about a remote. It must be one that gh knows: gh would send any other
// the branches' names, and GH_ENTERPRISE_TOKEN too.
func (c *client) hostOf(ctx context.Context, r remote) (string, error) {
	if _, err := subprocess.LookPath(c.env.Get("PATH"), "gh"); err != nil {
		return "", setupError{err}
	}
	key := remote{host: r.host, ssh: r.ssh}
	host, looked := c.hosts[key]
	if !looked {
		host = c.known(ctx, r.host)
		if host == "" && r.ssh {
			host = c.known(ctx, c.behindAlias(ctx, r.host))
		}
		c.hosts[key] = host
	}
	if host == "" {
		return "", setupError{fmt.Errorf("%s is not GitHub, or gh is not logged in to it", r.host)}
	}
	return host, nil
}

// known returns a host's name in gh, or "". It contacts no server.
func (c *client) known(ctx context.Context, host string) string {
	host = canonicalHost(host)
	if host == "" || host == "github.com" || strings.EqualFold(host, c.env.Get("GH_HOST")) && hasToken(c.env) {
		return host
	}
	user, err := c.run(ctx, localTimeout, "", "gh", "config", "get", "-h", host, "user")
	if err != nil || strings.TrimSpace(user) == "" {
		return ""
	}
	return host
}

// behindAlias returns the other host that the user's ssh config gives a name, or "".
func (c *client) behindAlias(ctx context.Context, alias string) string {
	settings, _ := c.run(ctx, localTimeout, "", "ssh", "-G", alias)
	for line := range strings.Lines(settings) {
		host, found := strings.CutPrefix(strings.TrimSpace(line), "hostname ")
		if found && isHostName(host) && !strings.EqualFold(host, alias) {
			return host
		}
	}
	return ""
}

// post sends one GraphQL request. With an error, the reply can still say when to try again.
func (c *client) post(ctx context.Context, host, request string) (answer reply, err error) {
	output, runErr := c.run(ctx, requestTimeout, request, "gh", "api", "--hostname", host, "--include", "--input", "-", "graphql")
	exit, exited := errors.AsType[*exec.ExitError](runErr)
	if exited && exit.ExitCode() == exitNeedsLogin {
		return answer, setupError{errors.New("gh is not logged in; run `gh auth login`")}
	}
	if output == "" && runErr != nil {
		return answer, fmt.Errorf("%s did not answer: %w", host, runErr)
	}
	status, header, body := splitResponse(output)
	decodeErr := json.Unmarshal(body, &answer)
	answer.limitedUntil = limitedUntil(header, c.now())
	refused := status == "429" || len(answer.Data) == 0 && !answer.limitedUntil.IsZero()
	switch {
	case status == "401":
		return answer, fmt.Errorf("%s did not accept gh's login; run `gh auth login`", host)
	case refused && !answer.limitedUntil.IsZero():
		return answer, fmt.Errorf("%s has a rate limit on your account until %s", host, agent.Clock(answer.limitedUntil, c.now()))
	case status != "200" && status != "":
		return answer, fmt.Errorf("%s answered with HTTP %s", host, status)
	case decodeErr != nil:
		return answer, fmt.Errorf("the answer of %s is not GitHub's JSON", host)
	}
	return answer, nil
}

// splitResponse parses the output of `gh api --include`, whose body is already decoded.
func splitResponse(output string) (status string, header textproto.MIMEHeader, body []byte) {
	reader := textproto.NewReader(bufio.NewReader(strings.NewReader(output)))
	line, _ := reader.ReadLine()
	words := strings.Fields(line)
	if len(words) < 2 || !strings.HasPrefix(line, "HTTP/") {
		return "", nil, nil
	}
	header, _ = reader.ReadMIMEHeader()
	body, _ = io.ReadAll(reader.R)
	return words[1], header, body
}

// limitedUntil returns when to ask again, if GitHub says to wait or the user's quota is nearly used up.
func limitedUntil(header textproto.MIMEHeader, now time.Time) time.Time {
	number := func(name string) int64 {
		n, _ := strconv.ParseInt(header.Get(name), 10, 64)
		return n
	}
	switch {
	case number("Retry-After") > 0:
		return now.Add(time.Duration(min(number("Retry-After"), int64(maxWait.Seconds()))) * time.Second)
	case number("X-Ratelimit-Remaining") < number("X-Ratelimit-Limit")/spareShare:
		return time.Unix(number("X-Ratelimit-Reset"), 0)
	}
	return time.Time{}
}
