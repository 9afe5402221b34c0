package auditcmd

import (
	"bytes"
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
	"github.com/bridgectl/bridgectl/internal/display"
)

// planFixes plans the fixes for a result, and says what it had to pass over.
func planFixes(stderr io.Writer, r *audit.Result) *fix.Plan {
	plan := fix.New(r, func(doing string) { display.ShowProgress(stderr, display.Printable(doing)) })
	display.ClearProgress(stderr)
	for _, err := range plan.Skipped {
		fmt.Fprintln(stderr, "Not fixed:", display.Printable(err.Error()))
	}
	return plan
}

// printLeft gives the reason for each finding that has no fix, at its line before
// the fixes, and then counts them by reason. Sleeps in tests are only counted, since
// none ever has a fix and they would bury the rest.
func printLeft(w io.Writer, r *audit.Result, plan *fix.Plan, summary string) {
	local, counts := localPaths(r.Root), map[string]int{}
	for _, f := range plan.Left {
		if f.Why != fix.InTest {
			fmt.Fprintf(w, "%s:%d: left: %s\n", display.Printable(local(f.File)), f.Line, display.Printable(string(f.Why)))
		}
		general, _, _ := strings.Cut(string(f.Why), " (")
		counts[general]++
	}
	fmt.Fprintf(w, "%s %s.\n", summary, countFixes(plan.Changes))
	if len(counts) > 0 {
		fmt.Fprintf(w, "Left %s:\n", display.Count(len(plan.Left), "finding"))
	}
	for _, why := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) }) {
		fmt.Fprintf(w, "%7s  %s\n", display.Number(counts[why]), why)
	}
}

func countFixes(changes []fix.Change) string {
	fixes := 0
	for _, c := range changes {
		fixes += c.Fixes
	}
	return display.Count(fixes, "finding") + " in " + display.Count(len(changes), "file")
}

// applyFixes rewrites the source, and returns the audit of what is there then.
func applyFixes(stderr io.Writer, r *audit.Result, opts audit.Options) (*audit.Result, error) {
	plan := planFixes(stderr, r)
	if err := saveChanges(plan.Changes, plan.Lists); err != nil {
		return nil, err
	}
	printLeft(stderr, r, plan, "Fixed")
	return audit.Run(opts)
}

// saveChanges writes source files together with the lists that follow them. It
// refuses if one of the files has been edited meanwhile.
func saveChanges(changes []fix.Change, lists func() ([]audit.ListChange, error)) error {
	_, err := writeLocked(func() ([]audit.ListChange, error) {
		all, err := lists()
		for _, c := range changes {
			if now, err := os.ReadFile(c.Path); err != nil || !bytes.Equal(now, c.Old) {
				return nil, fmt.Errorf("%s has changed meanwhile, so no file was written", c.Path)
			}
			all = append(all, audit.ListChange{Path: c.Path, Data: c.New})
		}
		return all, err
	})
	return err
}

// printDiff prints the fixes as a patch that applies at the root.
func printDiff(stdout, stderr io.Writer, r *audit.Result) error {
	plan := planFixes(stderr, r)
	if err := printPatch(stdout, r.Root, plan.Changes, plan.Lists); err != nil {
		return err
	}
	printLeft(stderr, r, plan, "Would fix")
	return nil
}

// printPatch prints what saveChanges would write, as a patch that applies in a folder.
func printPatch(stdout io.Writer, dir string, changes []fix.Change, lists func() ([]audit.ListChange, error)) error {
	all, err := lists()
	if err != nil {
		return err
	}
	changes = slices.Clone(changes)
	for _, l := range all {
		old, err := os.ReadFile(l.Path)
		if err != nil {
			return err
		}
		changes = append(changes, fix.Change{Path: l.Path, Old: old, New: l.Data})
	}
	for _, c := range changes {
		rel, err := filepath.Rel(dir, c.Path)
		if err != nil {
			return err
		}
		rel = filepath.ToSlash(rel)
		for line := range strings.Lines(udiff.Unified("a/"+rel, "b/"+rel, string(c.Old), string(c.New))) {
			if _, err := io.WriteString(stdout, diffLine(line, display.IsTerminal(stdout))); err != nil {
				return err
			}
		}
	}
	return nil
}

// diffLine is exact in a pipe, so that the patch applies, and safe on a terminal.
func diffLine(line string, terminal bool) string {
	if !terminal {
		return line
	}
	style := map[byte]*color.Color{'+': display.Good, '-': display.Bad, '@': display.Hint}[line[0]]
	line = display.Printable(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
	if style != nil {
		line = style.Sprint(line)
	}
	return line + "\n"
}
