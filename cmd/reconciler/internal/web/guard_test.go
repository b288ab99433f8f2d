package web_test

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// site is a home with the page served.
type site struct {
	*fixture.Home
	t              *testing.T
	job            *fixture.Job
	address, token string
	client         *http.Client
}

func serve(t *testing.T, settings string) *site {
	s := &site{Home: fixture.NewConfinedHome(t, settings), t: t, client: &http.Client{}}
	s.job, s.address, s.token = s.ServePage()
	return s
}

// open sends what the page would, but for the headers given as pairs.
func (s *site) open(method, path, body string, headers ...string) *http.Response {
	s.t.Helper()
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.address+path, strings.NewReader(body))
	fixture.Must(s.t, err)
	r.Header.Set("Authorization", "Bearer "+s.token)
	r.Header.Set("Origin", s.address)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := s.client.Do(r)
	fixture.Must(s.t, err)
	s.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func (s *site) want(status int, method, path, body string, headers ...string) string {
	s.t.Helper()
	response := s.open(method, path, body, headers...)
	text, err := io.ReadAll(response.Body)
	fixture.Must(s.t, err)
	if response.StatusCode != status {
		s.t.Errorf("%s %s with %q: status %d, want %d: %.200s", method, path, headers, response.StatusCode, status, text)
	}
	return string(text)
}

func TestTheAPIListsWhatWhoDoes(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.Declare("one", agent.NeedsInput)
	got := fixture.Decode[reconcile.Snapshot](t, s.want(200, "GET", "/api/agents", ""))
	if diff := cmp.Diff(s.Who().Agents, got.Agents); diff != "" || len(got.Agents) != 1 {
		t.Errorf("%d agents: %s", len(got.Agents), diff)
	}
}

func TestAllDataAndActionsNeedTheTokenInTheHeader(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	one := "/api/agents/" + string(s.Declare("one", agent.Idle))
	for _, header := range []string{"", "Bearer ", "Bearer " + s.token[1:], "Bearer " + s.token + "A", s.token} {
		for _, path := range []string{"/api/agents", "/api/stream", "/api/usage", "/api/history", "/api/worktrees", one + "/peek", one + "/diff", "/api/other"} {
			s.want(401, "GET", path+"?token="+s.token, "", "Authorization", header, "Cookie", "token="+s.token)
		}
		s.want(401, "POST", one+"/name", `{"name": "x"}`, "Authorization", header)
	}
	if name := s.Only().Name; name != "" {
		t.Errorf("it was named %q", name)
	}
	if page := s.want(200, "GET", "/", "", "Authorization", ""); strings.Contains(page, s.token) {
		t.Error("the page holds the token")
	}
}

func TestANewTokenLocksOutTheOldOne(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	stream := s.open("GET", "/api/stream", "")
	_, token, _ := strings.Cut(strings.TrimSpace(s.OK("web", "--new-token")), "#token=")
	s.want(401, "GET", "/api/agents", "")
	s.want(200, "GET", "/api/agents", "", "Authorization", "Bearer "+token)

	s.Declare("secret", agent.Working)
	if rest, _ := io.ReadAll(stream.Body); strings.Contains(string(rest), "working") {
		t.Errorf("an open stream went on: %s", rest)
	}
	info, err := os.Stat(s.Path(".local/state/reconciler/web-token.json"))
	fixture.Must(t, err)
	if mode := info.Mode().Perm(); mode != 0o600 {
		t.Errorf("the token's file has mode %o", mode)
	}
}

func TestVersion1OfTheTokenIsRead(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	const file, token = ".local/state/reconciler/web-token.json", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	home.Configure("web.public_url = 'https://Box.example.invalid:443/'")
	home.Write(file, `{"version":1,"token":"`+token+`"}`)
	fixture.WantIn(t, home.OK("web", "--pair"), "http://127.0.0.1:7878/#token="+token+"\n", "█", "https://box.example.invalid/#token="+token)

	home.Write(file, `{"version":1,"token":""}`)
	fixture.WantIn(t, home.Run("web", "--pair").Stderr, "--new-token")
}

func TestHostIsCheckedOnEveryRequestAndOriginOnEveryAction(t *testing.T) {
	t.Parallel()
	s := serve(t, "web.public_url = 'https://box.example.invalid'")
	seen := "/api/agents/" + string(s.Declare("one", agent.Idle)) + "/seen"
	for host, status := range map[string]int{
		"localhost:9000": 200, "[::1]:9000": 200, "BOX.example.invalid": 200,
		"other.invalid": 403, "localhost.other.invalid": 403, "127.0.0.1.other.invalid:80": 403,
	} {
		s.want(status, "GET", "/", "", "Host", host)
		s.want(status, "GET", "/api/agents", "", "Host", host)
	}
	s.want(403, "POST", seen, "", "Host", "other.invalid", "Origin", "http://other.invalid")
	for origin, status := range map[string]int{
		s.address: 200, "https://box.example.invalid": 200,
		"": 403, "null": 403, "http://127.0.0.1:1": 403, "http://box.example.invalid": 403, "https://other.invalid": 403,
	} {
		s.want(status, "POST", seen, "", "Origin", origin)
	}
	s.want(405, "GET", seen, "")
}

func TestEveryAnswerForbidsFramingCachingAndOtherScripts(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	for _, path := range []string{"/", "/main.js", "/api/agents", "/missing"} {
		header := s.open("GET", path, "").Header
		fixture.WantIn(t, header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
		if path != "/missing" && header.Get("Cache-Control") != "no-store" {
			t.Errorf("%s may be cached", path)
		}
	}
}

func TestBodiesStreamsAndSlowClientsAreBounded(t *testing.T) {
	t.Parallel()
	fixture.Slow(t)
	s := serve(t, fixture.ControlOn)
	one := "/api/agents/" + string(s.Declare("one", agent.Idle))
	s.want(413, "POST", one+"/send", `{"text": "`+strings.Repeat("x", control.MaxPrompt+4<<10)+`"}`)
	s.want(400, "POST", one+"/name", `{"name": "a\u001b[2J"}`)
	if status := s.open("GET", "/", "", "Padding", strings.Repeat("x", 24<<10)).StatusCode; status != 431 {
		t.Errorf("a long header: status %d", status)
	}
	for range 32 {
		s.open("GET", "/api/stream", "")
	}
	s.want(503, "GET", "/api/stream", "")

	slow, err := net.Dial("tcp", strings.TrimPrefix(s.address, "http://"))
	fixture.Must(t, err)
	defer slow.Close()
	fmt.Fprint(slow, "GET / HTTP/1.1\r\n")
	if answer, _ := io.ReadAll(slow); strings.Contains(string(answer), "200 OK") {
		t.Errorf("a request that never ended got %s", answer)
	}
}

func TestAnyAddressButLoopbackNeedsACertificate(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "box.invalid:0", "7878"} {
		if result := home.Run("web", "--listen", address); result.Code != 2 {
			t.Errorf("%s: %+v", address, result)
		}
	}
	home.Configure("web.listen = '0.0.0.0:7878'")
	fixture.WantIn(t, home.Run("who").Stderr, "web.listen", "cert and key")
}

func TestWithACertificateItServesTLS(t *testing.T) {
	t.Parallel()
	sample := httptest.NewTLSServer(nil)
	defer sample.Close()
	pair := sample.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	fixture.Must(t, err)
	s := &site{Home: fixture.NewConfinedHome(t, "web.cert = '~/cert.pem'\nweb.key = '~/key.pem'"), t: t, client: sample.Client()}
	s.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})))
	s.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	s.client.Transport.(*http.Transport).TLSClientConfig.MinVersion = tls.VersionTLS13
	_, s.address, s.token = s.ServePage()
	fixture.WantIn(t, s.address, "https://")
	s.want(200, "POST", "/api/agents/"+string(s.Declare("one", agent.Idle))+"/seen", "")
}

func TestAClientThatDescendsFromAnAgentMayNotAnswer(t *testing.T) {
	t.Parallel()
	curl := fixture.Installed(t, "curl")
	if err := control.CheckNotFromAgent(0, nil); err != nil {
		fixture.Unable(t, err)
	}
	s := serve(t, fixture.ControlOn)
	session := s.StartClaude("app")
	plugin := session.StartControl()
	plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": "make"})
	path, body := "/api/agents/"+string(s.Only().ID)+"/answer", `{"request": "r1", "approve": true}`

	s.Start("codex", "/").Do(fmt.Sprintf("%s -s -o %s -H 'Authorization: Bearer %s' -H 'Origin: %s' -d '%s' %[4]s%[6]s",
		curl, fixture.Quote(s.Path("out")), s.token, s.address, body, path))
	fixture.WantIn(t, s.Read("out"), "agents do not approve agents")
	s.want(409, "POST", path, `{"request": "r0", "approve": true}`)
	if taken := plugin.Taken(); len(taken) > 0 {
		t.Fatalf("the agent got %+v", taken)
	}
	s.want(200, "POST", path, body)
}

func TestWithControlOffNothingReachesAnAgent(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.StartClaude("app")
	one := "/api/agents/" + string(s.Only().ID)
	for action, body := range map[string]string{"/answer": `{"request": "r1", "approve": true}`, "/send": `{"text": "hi"}`, "/interrupt": ""} {
		s.want(403, "POST", one+action, body)
	}
}

func TestTheServiceServesThePageAndAReloadKeepsItsStreamsOpen(t *testing.T) {
	t.Parallel()
	const settings = "allow.paths = ['~']\nnotify.desktop = false\nweb.listen = '127.0.0.1:0'\n"
	s := &site{Home: fixture.NewConfinedHome(t, ""), t: t, client: &http.Client{}}
	s.Configure(settings)
	daemon := s.StartDaemon()
	s.address = fmt.Sprint("http://", daemon.Await("serving the page")["address"])
	_, s.token, _ = strings.Cut(strings.Fields(s.OK("web", "--pair"))[0], "#token=")
	lines := bufio.NewScanner(s.open("GET", "/api/stream", "").Body)
	await := func(text string) {
		t.Helper()
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		t.Fatalf("the stream ended before %s", text)
	}
	await(`"control":false`)
	s.Configure(settings + fixture.ControlOn)
	await(`"control":true`)
	s.Declare("one", agent.NeedsInput)
	await(`"group":"Needs you"`)
	if log := fixture.JSON(t, daemon.Log()); strings.Contains(log, s.token) {
		t.Errorf("the token is in the log: %s", log)
	}
}
