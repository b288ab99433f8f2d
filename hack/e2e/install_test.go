//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// The main npm packages of Droid, Kilo and OpenCode 2 only download these, which hold the programs.
// OpenCode 2's would also take the command `opencode` from version 1.
var (
	platform         = "linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	droidPackage     = "@factory/cli-" + platform
	kiloPackage      = "@kilocode/cli-" + platform
	openCode2Package = "@opencode/cli-" + platform
)

// pinned are the versions that docs/agents.md calls verified.
var pinned = map[string]string{
	"@anthropic-ai/claude-code":       "2.1.358",
	"@earendil-works/pi-coding-agent": "1.10.0",
	"@github/copilot":                 "1.0.102",
	"@google/gemini-cli":              "0.72.0",
	"@moonshot-ai/kimi-code":          "2.1.0",
	"@openai/codex":                   "0.177.3",
	"@qwen-code/qwen-code":            "0.15.10",
	"@xai-official/grok":              "1.0.41",
	"cline":                           "3.0.76",
	"opencode-ai":                     "1.19.5",
	droidPackage:                      "0.225.2",
	kiloPackage:                       "7.7.9",
	openCode2Package:                  "2.2.5",
}

// scripted are the packages that need their install script.
var scripted = []string{"@anthropic-ai/claude-code", "@xai-official/grok", "cline", "opencode-ai"}

// unlinked are the commands that npm does not link, with their paths under node_modules.
var unlinked = map[string]string{
	"cline":     "cline/bin/cline",
	"droid":     droidPackage + "/bin/droid",
	"kilo":      kiloPackage + "/bin/kilo",
	"opencode2": openCode2Package + "/bin/opencode",
}

// installAgents downloads what is missing or has another version, and returns a PATH for the agents.
// With E2E_LATEST set it installs the newest releases instead, in a folder beside the pinned ones.
func installAgents() (string, error) {
	dir, err := agentsDir()
	if err != nil {
		return "", err
	}
	node, err := installNode(filepath.Join(dir, "node"))
	if err != nil {
		return "", err
	}
	latest := os.Getenv("E2E_LATEST") != ""
	if latest {
		dir += "-latest"
	}
	modules, finished := filepath.Join(dir, "node_modules"), filepath.Join(dir, ".installed")
	_, err = os.Stat(finished)
	current := err == nil
	var packages []string
	for name, version := range pinned {
		if latest {
			version = "latest"
		}
		packages = append(packages, name+"@"+version)
		current = current && installedVersion(filepath.Join(modules, name)) == version
	}
	if !current {
		if err := errors.Join(os.RemoveAll(finished), os.MkdirAll(dir, 0o750)); err != nil {
			return "", err
		}
		if err := npmInstall(node, dir, packages); err != nil {
			return "", err
		}
		if err := os.WriteFile(finished, nil, 0o600); err != nil {
			return "", err
		}
	}
	if latest {
		for _, name := range slices.Sorted(maps.Keys(pinned)) {
			fmt.Fprintf(os.Stderr, "e2e: %s %s (pinned: %s)\n", name, installedVersion(filepath.Join(modules, name)), pinned[name])
		}
	}
	// Node comes last: its folder may hold the developer's own copies of the agents.
	return strings.Join([]string{filepath.Join(dir, "bin"), filepath.Join(modules, ".bin"), node}, ":"), nil
}

// npmInstall downloads with the user's npm settings, but runs install scripts in isolation,
// since several of them write to the home.
func npmInstall(node, dir string, packages []string) error {
	npm, path := filepath.Join(node, "npm"), "PATH="+node+":"+os.Getenv("PATH")
	download := exec.Command(npm, append([]string{"install", "--prefix", dir, "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund"}, packages...)...)
	download.Env = append(os.Environ(), path)
	if err := loudly(download); err != nil {
		return err
	}
	if err := loudly(exec.Command(isolateProgram, append([]string{"-env", path, npm, "rebuild", "--prefix", dir}, scripted...)...)); err != nil {
		return err
	}
	bin := filepath.Join(dir, "bin")
	err := errors.Join(os.RemoveAll(bin), os.Mkdir(bin, 0o750))
	for name, program := range unlinked {
		err = errors.Join(err, os.Symlink(filepath.Join("../node_modules", program), filepath.Join(bin, name)))
	}
	return err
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
	return filepath.Clean(dir), os.MkdirAll(dir, 0o750)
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
