//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
)

// The agents here are followed mostly through their own files.

// Grok's first option turns off all later prompts, so another one is chosen by its number.
var grok = agent{
	tool: "grok", command: "grok",
	ready: "Logged in with API key", permission: "Yes, proceed", approveKey: "3", stopKey: "C-c",
	setUp: func(m *machine, _ string) []string {
		url := m.modelURL + "/v1"
		m.seed(".grok/config.toml", fmt.Sprintf("[model.scripted]\nmodel = \"scripted\"\nbase_url = %q\napi_key = %q\n", url, madeUpKey))
		return []string{
			"XAI_API_KEY=" + madeUpKey, "GROK_DEFAULT_MODEL=scripted", "GROK_XAI_API_BASE_URL=" + url, "GROK_CLI_CHAT_PROXY_BASE_URL=" + url,
			"GROK_DISABLE_AUTOUPDATER=1", "GROK_TELEMETRY_ENABLED=0", "GROK_PROMPT_SUGGESTIONS=0",
		}
	},
}

var kimi = agent{
	tool: "kimi", command: "kimi",
	ready: "No session yet", permission: "Run this command?", confirm: "Ready to submit",
	setUp: func(m *machine, dir string) []string {
		sum := sha256.Sum256([]byte(dir))
		m.seed(fmt.Sprintf(".kimi-code/workspace-trust/wd_%s_%x", filepath.Base(dir), sum[:6]), fmt.Sprintf(`{"root": %q, "trustedAt": 1}`, dir))
		return []string{
			"KIMI_MODEL_BASE_URL=" + m.modelURL + "/v1", "KIMI_MODEL_NAME=scripted", "KIMI_MODEL_API_KEY=" + madeUpKey,
			"KIMI_MODEL_PROVIDER_TYPE=openai", "KIMI_DISABLE_TELEMETRY=1", "KIMI_CODE_NO_AUTO_UPDATE=1",
		}
	},
}

// A Cline that finds no hub runs its own session, and starts the hub for the next one.
var (
	cline    = clineWith(false)
	clineHub = clineWith(true)
)

func clineWith(hubFirst bool) agent {
	return agent{
		tool: "cline", command: "cline --auto-approve false",
		ready: "What can I do for you?", permission: "Approve tool call?", approveKey: "y",
		setUp: func(m *machine, _ string) []string {
			url := m.modelURL + "/v1"
			env := []string{
				"CLINE_API_BASE_URL=" + url, "CLINE_NO_AUTO_UPDATE=1", "CLINE_TELEMETRY_DISABLED=1", "CLINE_DISABLE_CLINE_PASS_NOTICE=1",
			}
			if found, _ := filepath.Glob(".cline/data/settings/providers.json"); found == nil {
				m.run("env", slices.Concat(env, []string{"cline", "auth", "-p", "openai-compatible", "-k", madeUpKey, "-m", "scripted", "-b", url})...)
				if hubFirst {
					m.run("env", slices.Concat(env, []string{"cline", "hub", "start"})...)
				}
			}
			return env
		},
	}
}

// Only `droid exec` runs without an account.
var droid = agent{
	tool: "droid", command: "droid exec -m custom:scripted-0 --auto high",
	setUp: func(m *machine, _ string) []string {
		m.seed(".factory/settings.json", fmt.Sprintf(`{"customModels": [{"model": "scripted", "displayName": "scripted",
			"provider": "generic-chat-completion-api", "baseUrl": "%s/v1", "apiKey": %q}]}`, m.modelURL, madeUpKey))
		return []string{"FACTORY_API_KEY=" + madeUpKey, "FACTORY_DROID_AUTO_UPDATE_ENABLED=false"}
	},
}
