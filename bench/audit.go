package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

var auditedModules = []string{"github.com/fsnotify/fsnotify@v1.10.1", "golang.org/x/tools@v0.53.0"}

const forbidigoConfig = `version: "2"
linters:
  default: none
  enable: [forbidigo]
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
        - pattern: ^context\.With(Timeout|Deadline)(Cause)?$
`

const pluginConfig = `version: "2"
linters:
  default: none
  enable: [timingaudit]
  settings:
    custom:
      timingaudit:
        type: module
`

// buildPlugin builds golangci-lint with the plugin, as golangci-lint custom would.
func buildPlugin(dir string) (string, error) {
	program := filepath.Join(dir, "custom-gcl")
	_, err := command("", "../integration/golangci", 0, "go", "build", "-o", program).run()
	return program, err
}

func auditSuite(t *table, dir string) error {
	for _, copies := range []int{1, 10} {
		tree, err := copyGOROOT(dir, copies)
		if err != nil {
			return err
		}
		if err := t.compare(fmt.Sprintf("GOROOT × %d", copies), 11, audit(tree), ripgrep(tree)); err != nil {
			return err
		}
	}

	tool, err := exec.LookPath("timingaudit")
	if err != nil {
		return err
	}
	custom, err := buildPlugin(dir)
	if err != nil {
		return err
	}
	for _, module := range auditedModules {
		tree, err := copyModule(dir, module)
		if err != nil {
			return err
		}
		for name, config := range map[string]string{"forbidigo.yml": forbidigoConfig, "plugin.yml": pluginConfig} {
			if err := os.WriteFile(filepath.Join(tree, name), []byte(config), 0o644); err != nil {
				return err
			}
		}
		forbidigo := command("forbidigo, warm", tree, 1, "golangci-lint", "run", "-c", "forbidigo.yml")
		if err := t.compare(filepath.Base(module), 11, audit(tree), ripgrep(tree), forbidigo); err != nil {
			return err
		}
		vet := command("`go vet -vettool`", tree, 1, "go", "vet", "-vettool", tool, "./...")
		plugin := command("golangci-lint plugin, warm", tree, 1, custom, "run", "-c", "plugin.yml")
		for _, ours := range []contender{vet, plugin} {
			if err := t.compare(filepath.Base(module), 11, ours, forbidigo); err != nil {
				return err
			}
		}
	}
	return nil
}

func audit(tree string) contender { return command("`audit`", tree, 1, "bridgectl", "audit") }

func ripgrep(tree string) contender {
	return command("ripgrep", tree, 0, "rg", "-n", "--no-ignore", "-t", "go", "-g", "!{vendor,testdata,_*}",
		`time\.(Sleep|After|NewTicker|NewTimer|Tick)\(`, ".")
}
