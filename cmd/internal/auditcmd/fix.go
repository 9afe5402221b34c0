package auditcmd

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/fatih/color"

	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/audit/fix"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/atomicfile"
)

// planFixes plans the fixes for a result, and says what it had to pass over.
func planFixes(stderr io.Writer, r *audit.Result) []fix.Change {
	plan := fix.New(r)
	for _, err := range plan.Skipped {
		fmt.Fprintln(stderr, "Not fixed:", app.Printable(err.Error()))
	}
	return plan.Changes
}

func countFixes(changes []fix.Change) string {
	fixes := 0
	for _, c := range changes {
		fixes += c.Fixes
	}
	return app.Count(fixes, "finding") + " in " + app.Count(len(changes), "file")
}

// applyFixes rewrites the source, and returns the audit of what is there then.
func applyFixes(stderr io.Writer, r *audit.Result, opts audit.Options) (*audit.Result, error) {
	changes := planFixes(stderr, r)
	files := map[string][]byte{}
	for _, c := range changes {
		files[c.Path] = c.New
	}
	if err := atomicfile.WriteAll(files); err != nil {
		return nil, err
	}
	fmt.Fprintf(stderr, "Fixed %s.\n", countFixes(changes))
	return audit.Run(opts)
}

// printDiff prints the fixes as a patch that applies at the root.
func printDiff(stdout, stderr io.Writer, r *audit.Result) error {
	changes := planFixes(stderr, r)
	for _, c := range changes {
		rel, err := filepath.Rel(r.Root, c.Path)
		if err != nil {
			return err
		}
		rel = filepath.ToSlash(rel)
		for line := range strings.Lines(udiff.Unified("a/"+rel, "b/"+rel, string(c.Old), string(c.New))) {
			if _, err := io.WriteString(stdout, diffLine(line, app.IsTerminal(stdout))); err != nil {
				return err
			}
		}
	}
	fmt.Fprintf(stderr, "Would fix %s.\n", countFixes(changes))
	return nil
}

// diffLine is exact in a pipe, so that the patch applies, and safe on a terminal.
func diffLine(line string, terminal bool) string {
	if !terminal {
		return line
	}
	style := map[byte]*color.Color{'+': app.Good, '-': app.Bad, '@': app.Hint}[line[0]]
	line = app.Printable(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
	if style != nil {
		line = style.Sprint(line)
	}
	return line + "\n"
}
