package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// adoptSuite times the commands of adoption beside the plain audit.
func adoptSuite(t *table, dir string) error {
	for _, entries := range []int{100, 10_000} {
		tree := filepath.Join(dir, fmt.Sprint(entries))
		if err := writeSleeps(tree, entries); err != nil {
			return err
		}
		input := fmt.Sprintf("%d entries", entries)
		baseline := command("`allowlist baseline`", tree, 0, "bridgectl", "allowlist", "baseline")
		fromNothing := contender{baseline.name, func() (sample, error) {
			if err := os.RemoveAll(filepath.Join(tree, "audit")); err != nil {
				return sample{}, err
			}
			return baseline.run()
		}}
		for _, ours := range []contender{
			fromNothing,
			command("`allowlist prune`", tree, 0, "bridgectl", "allowlist", "prune"),
			command("`audit --report`", tree, 0, "bridgectl", "audit", "--report"),
		} {
			if err := t.compare(input, 11, ours, command("`audit`", tree, 0, "bridgectl", "audit")); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeSleeps makes a module with n sleeps, 20 to a file and 200 to a package.
func writeSleeps(tree string, n int) error {
	err := errors.Join(os.Mkdir(tree, 0o755), os.WriteFile(filepath.Join(tree, "go.mod"), []byte("module m\n"), 0o644))
	for file := 0; file < n/20 && err == nil; file++ {
		var src strings.Builder
		src.WriteString("package p\n\nimport \"time\"\n")
		for i := range 20 {
			fmt.Fprintf(&src, "\nfunc f%d_%d() {\n\ttime.Sleep(%d * time.Millisecond)\n}\n", file, i, 1+i%7)
		}
		pkg := filepath.Join(tree, fmt.Sprint("p", file/10))
		err = errors.Join(os.MkdirAll(pkg, 0o755), os.WriteFile(filepath.Join(pkg, fmt.Sprintf("f%d_test.go", file)), []byte(src.String()), 0o644))
	}
	return err
}
