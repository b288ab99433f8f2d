package model

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// Each body takes the prompt, and then what follows it. Whether agents accept the replies is for hack/e2e to show.
var apis = []struct{ path, body, result, shell string }{
	{
		"/v1/messages?beta=true",
		`{"stream":true,"tools":[{"name":"Bash"}],"messages":[{"role":"user","content":[{"text":%q},{"text":"<note>FAIL</note>"}]}%s]}`,
		`,{"role":"user","content":[{"type":"tool_result","content":"outcome"}]}`, "Bash",
	},
	{
		"/v1/chat/completions",
		`{"tools":[{"function":{"name":"bash"}}],"messages":[{"role":"user","content":%q}%s]}`,
		`,{"role":"assistant","content":null},{"role":"tool","content":"outcome"}`, "bash",
	},
	{
		"/v1/responses",
		`{"tools":[{"name":"group","tools":[{"name":"exec_command"}]}],"input":[{"role":"user","content":[{"text":%q}]}%s]}`,
		`,{"type":"function_call_output","output":"outcome"}`, "exec_command",
	},
	{
		"/v1beta/models/any:streamGenerateContent?alt=sse",
		`{"tools":[{"functionDeclarations":[{"name":"run_shell_command"}]}],"contents":[{"role":"user","parts":[{"text":%q}]}%s]}`,
		`,{"role":"user","parts":[{"functionResponse":{"response":{"output":"outcome"}}}]}`, "run_shell_command",
	},
}

func post(m *Model, path, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	m.ServeHTTP(w, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
	return w
}

func TestEveryAPIFollowsTheScript(t *testing.T) {
	for _, api := range apis {
		for _, step := range []struct {
			prompt, then string
			status       int
			want         string
		}{
			{"hello", "", 200, "Noted."},
			{"one SAY", "", 200, "Finished one"},
			{"two FAIL", "", 400, "Refused two"},
			{"RUN make", "", 200, `"name":"` + api.shell + `"`},
			{"three RUN make", api.result, 200, "Finished three"},
			{"TOOL " + api.shell + ` {"key":1}`, "", 200, "key"},
			{"TOOL " + api.shell, api.result, 200, "outcome"},
			{"TOOL " + api.shell + " {", "", 400, "not JSON"},
			{"ASK", "", 400, "no such tool among " + api.shell},
			{"SLOW soon", "", 400, "number of seconds"},
		} {
			w := post(new(Model), api.path, fmt.Sprintf(api.body, step.prompt, step.then))
			if w.Code != step.status || !strings.Contains(w.Body.String(), step.want) {
				t.Errorf("%s, %q: got %d %s, want %d with %q", api.path, step.prompt, w.Code, w.Body, step.status, step.want)
			}
		}
	}
}

func TestARequestForATitleIsNotATurn(t *testing.T) {
	w := post(new(Model), "/v1/messages", `{"messages":[{"role":"user","content":"Name this: FAIL"}]}`)
	if w.Code != http.StatusOK || !strings.Contains(w.Body.String(), `"text":"Noted."`) {
		t.Errorf("got %d %s", w.Code, w.Body)
	}
}

func TestHurryEndsASlowReply(t *testing.T) {
	var m Model
	body := make(chan io.Reader)
	go func() { body <- post(&m, apis[0].path, fmt.Sprintf(apis[0].body, "long SLOW 86400", "")).Body }()
	for m.Streams() == 0 {
		time.Sleep(time.Millisecond)
	}
	m.Hurry()
	if got := fmt.Sprint(<-body); !strings.Contains(got, Begun("long")) || !strings.Contains(got, Done("long")) || m.Streams() != 0 {
		t.Errorf("%d streams left after %s", m.Streams(), got)
	}
}
