package config

import (
	"strings"
	"testing"
)

func TestABadFleetSettingIsNamed(t *testing.T) {
	for setting, want := range map[string]string{
		"url = 'localhost:4222'":                  "fleet.url: must be like",
		"url = 'nats://a:b@one,nats://a:c@two'":   "the same user and password",
		"url = 'nats://one'\nhost = \"a\\u001b\"": "fleet.host",
		"repos = ['app']":                         "fleet.repos",
		"bucket = 'a.b'":                          "fleet.bucket",
		"heartbeat = '1h'":                        "fleet.heartbeat",
		"bucket_mib = 0":                          "fleet.bucket_mib",
		"replicas = 6":                            "fleet.replicas",
		"creds = '/a'\nnkey = '/b'":               "together with fleet.creds",
		"tls_cert = '/a'":                         "fleet.tls_key",
	} {
		switch _, err := Parse(Env{"HOME=/home/user"}, "config.toml", []byte("[fleet]\n"+setting)); {
		case err == nil:
			t.Errorf("%s: got %v, want an error with %q", setting, err, want)
		case !strings.Contains(err.Error(), want):
			t.Errorf("%s: got %v, want an error with %q", setting, err, want)
		}
	}
}
