package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const fixable = `
func f%d(ctx context.Context, clk Clock) error {
	time.Sleep(time.Second)
	return nil
}
`

// fixSuite times fixes, which need types, beside a build of the same packages,
// whose cache each round defeats.
func fixSuite(t *table, dir string) error {
	for _, packages := range []int{1, 50} {
		tree, round := filepath.Join(dir, fmt.Sprint(packages)), 0
		fresh := func(c contender) contender {
			return contender{c.name, func() (sample, error) {
				round++
				if err := writeFixable(tree, packages, round); err != nil {
					return sample{}, err
				}
				return c.run()
			}}
		}
		err := t.compare(fmt.Sprintf("%d sleeps", 20*packages), 5,
			fresh(command("`audit --fix`", tree, 0, "bridgectl", "audit", "--fix")),
			fresh(command("`go build`", tree, 0, "go", "build", "./...")))
		if err != nil {
			return err
		}
	}
	return nil
}

func writeFixable(tree string, packages, round int) error {
	err := errors.Join(os.MkdirAll(tree, 0o755), os.WriteFile(filepath.Join(tree, "go.mod"), []byte("module m\n\ngo 1.26\n"), 0o644))
	for i := 0; i < packages && err == nil; i++ {
		var src strings.Builder
		fmt.Fprintf(&src, "package p\n\nimport (\n\t\"context\"\n\t\"time\"\n)\n\nconst Round = %d\n", round)
		src.WriteString("\ntype Clock interface {\n\tAfter(time.Duration) <-chan time.Time\n}\n")
		for n := range 20 {
			fmt.Fprintf(&src, fixable, n)
		}
		pkg := filepath.Join(tree, fmt.Sprint("p", i))
		err = errors.Join(os.MkdirAll(pkg, 0o755), os.WriteFile(filepath.Join(pkg, "p.go"), []byte(src.String()), 0o644))
	}
	return err
}
