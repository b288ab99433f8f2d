package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

// handler answers a request with a value, which is sent as JSON.
type handler func(*http.Request) (any, error)

// ServeHTTP implements http.Handler.
func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	value, err := h(r)
	// A first usage report can take longer than the timeout, which is meant for the client.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	if err != nil {
		fail(w, err)
		return
	}
	reply(w, http.StatusOK, value)
}

// refusal is an error with its HTTP status.
type refusal struct {
	status int
	error
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusConflict // the agent or its state is in the way
	if refused, ok := errors.AsType[refusal](err); ok {
		status = refused.status
	} else if app.IsInvalid(err) {
		status = http.StatusBadRequest
	} else if errors.Is(err, control.ErrOff) || errors.Is(err, control.ErrFromAgent) {
		status = http.StatusForbidden
	}
	reply(w, status, map[string]string{"error": err.Error()})
}

func reply(w http.ResponseWriter, status int, value any) {
	data, err := agent.JSON(value)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // the client has left
}

func decodeBody(r *http.Request, into any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	return bodyRefusal(decoder.Decode(into))
}

// bodyRefusal explains an error in reading a body, if there is one.
func bodyRefusal(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refusal{http.StatusRequestEntityTooLarge, errors.New("the body is over 1 MiB")}
	}
	if err != nil {
		return refusal{http.StatusBadRequest, fmt.Errorf("the body is not the JSON that this action takes: %w", err)}
	}
	return nil
}
