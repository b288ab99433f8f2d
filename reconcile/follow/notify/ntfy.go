package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/macos"
)

// push is a message for ntfy. It is sent as JSON, since ntfy decodes escapes in a header.
type push struct {
	Topic    string `json:"topic"`
	Title    string `json:"title"`
	Message  string `json:"message"`
	Priority int    `json:"priority"`
	Click    string `json:"click,omitempty"`
}

// The priorities of ntfy that are used.
const (
	defaultPriority = 3
	highPriority    = 4
)

func pushOf(a alert, page config.Web) push {
	p := push{Title: a.title(), Message: cmp.Or(a.place(), a.title()), Priority: defaultPriority, Click: page.AgentURL(string(a.ID))}
	if a.kind == needsInput || a.kind == failed || a.kind == died || a.kind == Limited {
		p.Priority = highPriority
	}
	return p
}

const (
	postTimeout = 10 * time.Second
	// dailyLimitCode is ntfy's code for a quota that lasts until midnight UTC.
	dailyLimitCode = 42908
)

// pushError is a failure that another try may overcome, not sooner than after wait.
type pushError struct {
	error
	wait time.Duration
}

// post sends one message. Its errors never hold the topic or the token, since both are secrets.
func post(ctx context.Context, settings config.Ntfy, p push) error {
	var server string
	server, p.Topic = settings.Topic()
	body, _ := agent.JSON(p) // strings and a number cannot fail
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if settings.TokenFile != "" {
		data, err := fileio.Read(settings.TokenFile, fileio.Small)
		if err != nil {
			return fmt.Errorf("notify.ntfy.token_file: %w", err)
		}
		words := strings.Fields(string(fileio.TrimBOM(data)))
		if len(words) != 1 || agent.Printable(words[0]) != words[0] {
			return fmt.Errorf("%s must hold the token and nothing else, as UTF-8 text", settings.TokenFile)
		}
		request.Header.Set("Authorization", "Bearer "+words[0])
	}
	request.Close = true
	// Not a Client: it would follow a redirect with a GET, which succeeds and sends nothing.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return pushError{error: macos.ExplainDial(err)}
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return nil
	}
	var refusal struct {
		Code int `json:"code"`
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, fileio.Small)).Decode(&refusal) // a proxy's answer is no JSON
	err = fmt.Errorf("the ntfy server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	switch {
	case refusal.Code == dailyLimitCode:
		return fmt.Errorf("%w: its daily quota of messages is used up", err)
	case response.StatusCode == http.StatusTooManyRequests, response.StatusCode >= http.StatusInternalServerError:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return pushError{err, time.Duration(seconds) * time.Second}
	}
	return err
}
