//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Kilo's own npm package downloads this one, which is the program.
var kiloPackage = "@kilocode/cli-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)

// pinned are the versions that docs/agents.md calls verified.
var pinned = map[string]string{
	"@anthropic-ai/claude-code":       "2.1.358",
	"@earendil-works/pi-coding-agent": "1.10.0",
	"@github/copilot":                 "1.0.102",
	"@google/gemini-cli":              "0.72.0",
	"@openai/codex":                   "0.177.3",
	"@qwen-code/qwen-code":            "0.15.10",
	"opencode-ai":                     "1.19.5",
	kiloPackage:                       "7.7.9",
}

// installAgents downloads what is missing or has another version, and returns a PATH for the agents.
func installAgents() (string, error) {
	dir, err := agentsDir()
	if err != nil {
		return "", err
	}
	node, err := installNode(filepath.Join(dir, "node"))
	if err != nil {
		return "", err
	}
	modules, finished := filepath.Join(dir, "node_modules"), filepath.Join(dir, ".installed")
	_, err = os.Stat(finished)
	current := err == nil
	var packages []string
	for name, version := range pinned {
		packages = append(packages, name+"@"+version)
		current = current && installedVersion(filepath.Join(modules, name)) == version
	}
	if !current {
		if err := os.RemoveAll(finished); err != nil {
			return "", err
		}
		if err := npmInstall(node, dir, packages); err != nil {
			return "", err
		}
		if err := os.WriteFile(finished, nil, 0o600); err != nil {
			return "", err
		}
	}
	// Node comes last: its folder may hold the developer's own copies of the agents.
	return strings.Join([]string{filepath.Join(modules, ".bin"), filepath.Join(modules, kiloPackage, "bin"), node}, ":"), nil
}

// npmInstall downloads with the user's npm settings, but runs install scripts in isolation:
// OpenCode's starts the agent, which makes its folders in the home.
func npmInstall(node, dir string, packages []string) error {
	npm, path := filepath.Join(node, "npm"), "PATH="+node+":"+os.Getenv("PATH")
	download := exec.Command(npm, append([]string{"install", "--prefix", dir, "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund"}, packages...)...)
	download.Env = append(os.Environ(), path)
	if err := loudly(download); err != nil {
		return err
	}
	return loudly(exec.Command(isolateProgram, "-env", path, npm, "rebuild", "--prefix", dir, "@anthropic-ai/claude-code", "opencode-ai"))
}

func agentsDir() (dir string, err error) {
	if dir = os.Getenv("E2E_AGENTS"); dir == "" {
		if dir, err = os.UserCacheDir(); err != nil {
			return "", err
		}
		dir = filepath.Join(dir, "reconciler-e2e")
	}
	if !filepath.IsAbs(dir) {
		return "", fmt.Errorf("E2E_AGENTS=%s: want an absolute path", dir)
	}
	return dir, os.MkdirAll(dir, 0o750)
}

func installedVersion(dir string) string {
	var manifest struct{ Version string }
	if data, err := os.ReadFile(filepath.Join(dir, "package.json")); err != nil || json.Unmarshal(data, &manifest) != nil {
		return ""
	}
	return manifest.Version
}

// installNode returns a folder with node and npm: the machine's if it is new enough for Pi, else one in prefix.
func installNode(prefix string) (string, error) {
	const newEnough = `const [major, minor] = process.versions.node.split("."); process.exit(major * 1000 + +minor < 22019 ? 1 : 0)`
	bin := filepath.Join(prefix, "bin")
	for _, name := range []string{filepath.Join(bin, "node"), "node"} {
		// Version managers put a shim on PATH, which would not work from another home.
		if node := exec.Command(name, "-e", "console.log(process.execPath);"+newEnough); node.Err == nil {
			if out, err := node.Output(); err == nil {
				return filepath.Dir(strings.TrimSpace(string(out))), nil
			}
		}
	}
	create := exec.Command("micromamba", "create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", "nodejs=22")
	if err := loudly(create); err != nil {
		return "", fmt.Errorf("%w; put Node 22.19 or later on PATH, or micromamba", err)
	}
	return bin, nil
}
