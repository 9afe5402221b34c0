package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// mutatedModules are the default targets. The variable MUTATE names others,
// with spaces between them: each a module@version or a folder.
var mutatedModules = []string{
	"google.golang.org/grpc@v1.85.0",
	"k8s.io/client-go@v0.37.2",
	"go.etcd.io/etcd/server/v3@v3.7.4",
	"github.com/nats-io/nats-server/v2@v2.15.3",
	"golang.org/x/net@v0.65.0",
}

// An outcome is what the audit made of one mutant.
type outcome struct {
	mutant
	target string
	caught bool
}

// mutationSuite measures how often the audit, after a baseline, notices that a
// select has lost its way out.
func mutationSuite(t *table, dir string) error {
	targets := strings.Fields(os.Getenv("MUTATE"))
	if len(targets) == 0 {
		targets = mutatedModules
	}
	fmt.Fprintf(t.w, "\n| Module | Caught: %s | Caught: %s |\n|---|--:|--:|\n", deleteDone, keepTimers)
	var all []outcome
	for _, target := range targets {
		outcomes, err := mutateTarget(dir, target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		printScores(t.w, target, outcomes)
		all = append(all, outcomes...)
	}
	printScores(t.w, "In all", all)
	printSurvivors(t.w, all)
	return nil
}

func mutateTarget(dir, target string) ([]outcome, error) {
	tree, err := copyTarget(dir, target)
	if err != nil {
		return nil, err
	}
	if _, err := timingaudit(tree, "allowlist", "baseline"); err != nil {
		return nil, err
	}
	// With none left now, any finding in a mutant is new.
	left, err := findings(tree, ".")
	if err != nil {
		return nil, err
	}
	if len(left) > 0 {
		return nil, fmt.Errorf("the baseline leaves a finding at %s:%d", left[0].File, left[0].Line)
	}
	mutants, err := findMutants(tree)
	if err != nil {
		return nil, err
	}
	var outcomes []outcome
	for _, m := range mutants {
		caught, err := catches(tree, m)
		if err != nil {
			return nil, fmt.Errorf("%s:%d, %s: %w", m.file, m.first, m.mutation, err)
		}
		outcomes = append(outcomes, outcome{m, target, caught})
	}
	return outcomes, nil
}

// copyTarget copies a folder or a module@version to a new folder in dir.
func copyTarget(dir, target string) (string, error) {
	dir, err := os.MkdirTemp(dir, "")
	if err != nil {
		return "", err
	}
	_, err = os.Stat(target)
	if err == nil {
		return dir, os.CopyFS(dir, os.DirFS(target))
	}
	if strings.Contains(target, "@") {
		return copyModule(dir, target)
	}
	return "", fmt.Errorf("not a module@version, and not a folder: %w", err)
}

// catches audits a mutant in place of its file, and reports whether there is a
// finding within its select. A stale allowlist entry does not count.
func catches(tree string, m mutant) (bool, error) {
	name := filepath.Join(tree, m.file)
	original, err := os.ReadFile(name)
	if err != nil {
		return false, err
	}
	if err := os.WriteFile(name, m.source, 0o644); err != nil {
		return false, err
	}
	found, err := findings(tree, m.file)
	caught := slices.ContainsFunc(found, func(f finding) bool {
		return filepath.Base(f.File) == filepath.Base(m.file) && m.first <= f.Line && f.Line <= m.last
	})
	return caught, errors.Join(err, os.WriteFile(name, original, 0o644))
}

type finding struct {
	File string
	Line int
}

func findings(tree, path string) ([]finding, error) {
	out, err := timingaudit(tree, "audit", "--format", "json", path)
	// Status 1 says that there are findings or stale entries.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		err = nil
	}
	if err != nil {
		return nil, err
	}
	var result struct{ Findings []finding }
	err = json.Unmarshal(out, &result)
	return result.Findings, err
}

func timingaudit(tree string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("timingaudit", args...)
	cmd.Dir = tree
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return out, fmt.Errorf("%s: %w\n%.2000s", cmd, err, &stderr)
	}
	return out, nil
}

func printScores(w io.Writer, name string, outcomes []outcome) {
	fmt.Fprintf(w, "| %s | %s | %s |\n", name, score(outcomes, deleteDone), score(outcomes, keepTimers))
}

func score(outcomes []outcome, how mutation) string {
	var caught, total int
	for _, o := range outcomes {
		if o.mutation != how {
			continue
		}
		total++
		if o.caught {
			caught++
		}
	}
	if total == 0 {
		return "no mutants"
	}
	return fmt.Sprintf("%d of %d (%.1f%%)", caught, total, 100*float64(caught)/float64(total))
}

func printSurvivors(w io.Writer, outcomes []outcome) {
	for _, how := range []mutation{deleteDone, keepTimers} {
		fmt.Fprintf(w, "\nSurvivors with %s, and their remaining cases:\n\n", how)
		for _, o := range outcomes {
			if o.mutation == how && !o.caught {
				fmt.Fprintf(w, "- %s:%d `%s`\n", filepath.Join(o.target, o.file), o.first, strings.Join(o.remaining, "`, `"))
			}
		}
	}
}
