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
		"replicas = 6":                            "fleet.replicas",
		"creds = '/a'\nnkey = '/b'":               "together with fleet.creds",
		"tls_cert = '/a'":                         "fleet.tls_key",
	} {
		if _, err := Parse(Env{"HOME=/home/user"}, "config.toml", []byte("[fleet]\n"+setting)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", setting, err)
		}
	}
}
