package auditcmd

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/fatih/color"

	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/audit/fix"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
)

// planFixes plans the fixes for a result, and says what it had to pass over.
func planFixes(stderr io.Writer, r *audit.Result) *fix.Plan {
	plan := fix.New(r, func(doing string) { app.ShowProgress(stderr, app.Printable(doing)) })
	app.ClearProgress(stderr)
	for _, err := range plan.Skipped {
		fmt.Fprintln(stderr, "Not fixed:", app.Printable(err.Error()))
	}
	return plan
}

// printLeft gives the reason for each finding that has no fix, at its line before
// the fixes, and then counts them by reason.
func printLeft(w io.Writer, r *audit.Result, plan *fix.Plan, summary string) {
	local, counts := localPaths(r.Root), map[string]int{}
	for _, f := range plan.Left {
		fmt.Fprintf(w, "%s:%d: left: %s\n", app.Printable(local(f.File)), f.Line, app.Printable(string(f.Why)))
		general, _, _ := strings.Cut(string(f.Why), " (")
		counts[general]++
	}
	fmt.Fprintf(w, "%s %s.\n", summary, countFixes(plan.Changes))
	if len(counts) > 0 {
		fmt.Fprintf(w, "Left %s:\n", app.Count(len(plan.Left), "finding"))
	}
	for _, why := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) }) {
		fmt.Fprintf(w, "%7s  %s\n", app.Number(counts[why]), why)
	}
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
	plan := planFixes(stderr, r)
	_, err := writeLocked(func() ([]audit.ListChange, error) {
		changes, err := plan.Lists()
		for _, c := range plan.Changes { // the source is written together with the lists
			changes = append(changes, audit.ListChange{Path: c.Path, Data: c.New})
		}
		return changes, err
	})
	if err != nil {
		return nil, err
	}
	printLeft(stderr, r, plan, "Fixed")
	return audit.Run(opts)
}

// printDiff prints the fixes as a patch that applies at the root.
func printDiff(stdout, stderr io.Writer, r *audit.Result) error {
	plan := planFixes(stderr, r)
	lists, err := plan.Lists()
	if err != nil {
		return err
	}
	changes := slices.Clone(plan.Changes)
	for _, l := range lists {
		old, err := os.ReadFile(l.Path)
		if err != nil {
			return err
		}
		changes = append(changes, fix.Change{Path: l.Path, Old: old, New: l.Data})
	}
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
	printLeft(stderr, r, plan, "Would fix")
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
