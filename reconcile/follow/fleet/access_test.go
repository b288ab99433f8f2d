package fleet

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// documented returns the first block of a language in the fleet's page.
func documented(t *testing.T, language string) string {
	t.Helper()
	page, err := os.ReadFile("../../../docs/fleet.md")
	fixture.Must(t, err)
	_, rest, _ := strings.Cut(string(page), "```"+language+"\n")
	block, _, _ := strings.Cut(rest, "```")
	return block
}

func documentedServer(t *testing.T) *fixture.NATS {
	return fixture.StartNATS(t, documented(t, "nats"), "LAPTOP_PASSWORD=s3cret-laptop", "DEVBOX_PASSWORD=s3cret-devbox")
}

func documentedHost(t *testing.T, server *fixture.NATS, name string) *fixture.Home {
	return fixture.NewConfinedHome(t, "hooks = false\n"+
		strings.NewReplacer("laptop", name, "PASSWORD", "s3cret-"+name, "nats.example.com:4222", server.Address).Replace(documented(t, "toml")))
}

func TestTheDocumentedServerLetsAHostWriteOnlyItsOwnKey(t *testing.T) {
	t.Parallel()
	server := documentedServer(t)
	laptop, devbox := documentedHost(t, server, "laptop"), documentedHost(t, server, "devbox")
	laptop.Declare("job", agent.Idle)
	devbox.Declare("job", agent.Working)
	laptop.StartDaemon()
	devbox.StartDaemon()
	laptop.AwaitFleet("devbox=live[working]")
	devbox.AwaitFleet("laptop=live[idle]")
	for _, name := range []string{"fleet connection", "fleet bucket", "fleet publishing"} {
		fixture.WantIn(t, check(laptop, name), "ok: ")
	}

	refusals := make(chan error, 1)
	js := client(t, server.URL(), nats.UserInfo("laptop", "s3cret-laptop"),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err }))
	for _, subject := range []string{"$KV.reconciler.devbox", "$JS.API.STREAM.DELETE.KV_reconciler", "$JS.API.STREAM.UPDATE.KV_reconciler"} {
		fixture.Must(t, js.Conn().Publish(subject, []byte(sample(t))))
		fixture.Eventually(t, subject+" is refused", func() bool { return len(refusals) > 0 })
		if err := <-refusals; !errors.Is(err, nats.ErrPermissionViolation) {
			t.Errorf("%s: %v", subject, err)
		}
	}
	if _, err := js.PublishMsg(t.Context(), &nats.Msg{Subject: "$KV.reconciler.laptop", Header: nats.Header{"Nats-Rollup": {"all"}}}); err == nil {
		t.Error("a roll-up was taken")
	}
	laptop.AwaitFleet("devbox=live[working]")

	forger := fixture.NewHost(t, "devbox", "nats://laptop:s3cret-laptop@"+server.Address)
	fixture.WantIn(t, check(forger, "fleet publishing"), "error: ", "$KV.reconciler.devbox")
	if result := forger.Run("once"); result.Code != 1 || !strings.Contains(result.Stderr, "Permissions Violation") {
		t.Errorf("a forged write: %+v", result)
	}
	result := fixture.NewHost(t, "stranger", server.URL()).Run("who", "--fleet")
	if result.Code != 1 || strings.Contains(result.Stdout, "devbox") || !strings.Contains(result.Stderr, "authentication failed") {
		t.Errorf("a reader with no login: %+v", result)
	}
}

func TestAHostThatMayNotMakeTheBucketSaysSo(t *testing.T) {
	t.Parallel()
	server := fixture.StartNATS(t, strings.NewReplacer("$CREATE, ", "", "CREATE =", "#").Replace(documented(t, "nats")), "LAPTOP_PASSWORD=s3cret-laptop", "DEVBOX_PASSWORD=other")
	fixture.WantIn(t, documentedHost(t, server, "laptop").Run("once").Stderr, "cannot make the bucket", "Permissions Violation")
}

func TestAPoolOfRunnersSharesOneUser(t *testing.T) {
	t.Parallel()
	server := fixture.StartNATS(t, strings.Replace(documented(t, "nats"), "reconciler.devbox", "reconciler.ci.*", 1),
		"LAPTOP_PASSWORD=s3cret-laptop", "DEVBOX_PASSWORD=s3cret-devbox")
	runner := documentedHost(t, server, "devbox")
	runner.Env = append(runner.Env, "RECONCILER_FLEET_HOST=ci.1234")
	succeed(runner, "once")
	fixture.WantIn(t, succeed(documentedHost(t, server, "laptop"), "who", "--fleet", "--json"), `"name":"ci.1234"`)
}

// everythingSaid is all that the commands and the daemon print about the fleet.
func everythingSaid(host *fixture.Home) (said string) {
	for _, args := range []string{"config", "doctor", "doctor --json", "who --fleet", "who --fleet --json", "once"} {
		said += fmt.Sprint(host.Run(strings.Fields(args)...))
	}
	if host.Run("config").Code == 0 {
		daemon := host.StartDaemon()
		fixture.Eventually(host.T, "the daemon has tried", func() bool { return strings.Contains(fmt.Sprint(daemon.Log()), "to the fleet") })
		daemon.Stop(syscall.SIGTERM)
		said += fmt.Sprint(daemon.Log())
	}
	return said
}

func TestNoSecretIsEverPrinted(t *testing.T) {
	t.Parallel()
	server := documentedServer(t)
	for _, c := range []struct{ url, setting, want string }{
		{"nats://laptop:s3cret-laptop@", "", "publishing to the fleet"},
		{"nats://laptop:s3cret-wrong@", "", "authentication failed"},
		{"nats://s3cret-token@", "", "authentication failed"},
		{"tls://laptop:s3cret-laptop@", "", "cannot connect"},
		{"nats://laptop:s3cret/x@", "", "percent-encoded"},
		{"nats://laptop:s3cret,x@", "", "percent-encoded"},
		{"nats://", "nkey = 'SUAs3cret'", "must name a file"},
		{"nats://", "nkey = SUAs3cret", "not valid TOML"},
		{"nats://", "nkey = '~/secrets'", "fleet.nkey"},
		{"nats://", "creds = '~/secrets'", "cannot connect"},
		{"nats://", "creds = '~/missing'", "fleet.creds"},
	} {
		host := fixture.NewHost(t, "laptop", c.url+server.Address, c.setting)
		host.Write("secrets", "SUAs3cret\n")
		said := everythingSaid(host)
		lacks(t, said, "s3cret")
		fixture.WantIn(t, said, c.want)
	}
}

func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

// certificate returns a self-signed certificate for loopback, and its key.
func certificate() (cert, key string) {
	private := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}, IsCA: true, BasicConstraintsValid: true}
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))),
		encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
}

// operatorMode returns a server's config, and the credentials of a user that it admits.
func operatorMode(user nkeys.KeyPair) (config, creds string) {
	operator, account, system := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount())
	claims := jwt.NewAccountClaims(must(account.PublicKey()))
	claims.Limits.DiskStorage = jwt.NoLimit
	config = fmt.Sprintf("operator: %q\nsystem_account: %q\nresolver: MEMORY\nresolver_preload { %[2]q: %q, %q: %q }",
		must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)),
		must(system.PublicKey()), must(jwt.NewAccountClaims(must(system.PublicKey())).Encode(operator)),
		claims.Subject, must(claims.Encode(operator)))
	return config, string(must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), must(user.Seed()))))
}

func TestEachWayToLogIn(t *testing.T) {
	t.Parallel()
	files, user := fixture.NewHome(t), must(nkeys.CreateUser())
	seed := string(must(user.Seed()))
	operator, creds := operatorMode(user)
	cert, key := certificate()
	certFile, keyFile := files.Write("cert.pem", cert), files.Write("key.pem", key)
	byKey := fmt.Sprintf("authorization { users: [{nkey: %q}] }", must(user.PublicKey()))
	asNotepadSaves := func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }
	for name, c := range map[string]struct{ server, settings string }{
		"nkey":             {byKey, fmt.Sprintf("nkey = %q", files.Write("seed", seed))},
		"nkey, BOM, CRLF":  {byKey, fmt.Sprintf("nkey = %q", files.Write("seed.txt", asNotepadSaves(seed+"\n")))},
		"creds":            {operator, fmt.Sprintf("creds = %q", files.Write("creds", creds))},
		"creds, BOM, CRLF": {operator, fmt.Sprintf("creds = %q", files.Write("creds.txt", asNotepadSaves(creds)))},
		"TLS": {
			fmt.Sprintf("tls { cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true }", certFile, keyFile),
			fmt.Sprintf("tls_ca = %q\ntls_cert = %[1]q\ntls_key = %q", certFile, keyFile),
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := fixture.StartNATS(t, fixture.OpenNATS+c.server)
			fixture.WantIn(t, check(fixture.NewHost(t, "stranger", server.URL()), "fleet connection"), "error: ")
			devbox := fixture.NewHost(t, "devbox", server.URL(), c.settings)
			devbox.Declare("job", agent.Working)
			succeed(devbox, "once")
			fixture.NewHost(t, "laptop", server.URL(), c.settings).AwaitFleet("devbox=live[working]")
			lacks(t, everythingSaid(devbox), seed, "eyJ", strings.Split(key, "\n")[2])
		})
	}
}
