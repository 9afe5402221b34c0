package auditcmd

import (
	"bufio"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing"
	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/internal/display"
)

func printText(w *bufio.Writer, r *audit.Result) {
	local := localPaths(r.Root)
	// Waits that cannot be cancelled are bugs, so they go nearest the prompt.
	var last []*audit.Finding
	for i := range r.Findings {
		f := &r.Findings[i]
		if f.Rule == timing.UncancellableWait {
			last = append(last, f)
		} else {
			printFinding(w, local(f.File), f)
		}
	}
	for _, s := range r.Stale {
		position := fmt.Sprintf("%s:%d:", display.Printable(local(s.List)), s.ListLine)
		fmt.Fprintln(w, display.Bold.Sprint(position), display.Bad.Sprint("stale:"), display.Printable(staleMessage(s)))
		printHelp(w, staleHelp)
	}
	for _, f := range last {
		printFinding(w, local(f.File), f)
	}
	if len(r.Clocks) > 0 {
		fmt.Fprintf(w, "Exempt as the Clock: %s\n", display.Printable(strings.Join(r.Clocks, ", ")))
	}
	printNotes(w, r)
	style := display.Good
	if verdict(r) != nil {
		style = display.Bad
	}
	fmt.Fprintln(w, style.Sprint(summary(r)))
}

func printFinding(w *bufio.Writer, file string, f *audit.Finding) {
	position := fmt.Sprintf("%s:%d:%d:", display.Printable(file), f.Line, f.Column)
	fmt.Fprintln(w, display.Bold.Sprint(position), display.Bad.Sprint(f.Rule.Name+":"), display.Printable(f.Message))
	printExcerpt(w, f)
	printHelp(w, f.Help())
}

const staleHelp = "delete the entry, or run `allowlist prune`"

func staleMessage(s audit.Stale) string {
	message := fmt.Sprintf("no finding in %s matches %s", s.Path, s.Code)
	switch {
	case s.MovedTo == nil:
	case s.MovedTo.File == s.Path:
		message += "; that file now belongs to another list"
	default:
		message += fmt.Sprintf("; that code now stands at %s:%d", s.MovedTo.File, s.MovedTo.Line)
	}
	return message
}

func printHelp(w *bufio.Writer, help string) {
	fmt.Fprintf(w, "%s %s\n\n", display.Hint.Sprint("help:"), help)
}

// excerptMargin is how many bytes of a long line are shown on either side.
const excerptMargin = 100

func printExcerpt(w *bufio.Writer, f *audit.Finding) {
	start := f.Column - 1
	before, marked, after := strings.TrimLeft(f.Text[:start], " \t\uFEFF"), f.Text[start:start+f.Width], f.Text[start+f.Width:]
	if len(before) > excerptMargin {
		before = "…" + strings.ToValidUTF8(before[len(before)-excerptMargin:], "")
	}
	if len(after) > excerptMargin {
		after = strings.ToValidUTF8(after[:excerptMargin], "") + "…"
	}
	show := func(code string) string { return display.Printable(strings.ReplaceAll(code, "\t", " ")) }
	before, marked, after = show(before), show(marked), show(after)

	number := strconv.Itoa(f.Line)
	fmt.Fprintf(w, "%s %s%s%s\n", display.Faint.Sprintf("%5s |", number), before, marked, after)
	fmt.Fprintf(w, "%s %s%s\n", display.Faint.Sprintf("%*s |", max(5, len(number)), ""),
		strings.Repeat(" ", runewidth.StringWidth(before)), display.Bad.Sprint(strings.Repeat("^", runewidth.StringWidth(marked))))
}

func summary(r *audit.Result) string {
	allowed := display.Number(len(r.Allowed)) + " allowed"
	unjustified := 0
	for i := range r.Allowed {
		if r.Allowed[i].Entry.Class == "" {
			unjustified++
		}
	}
	if unjustified > 0 {
		allowed += fmt.Sprintf(" (%s without a justification)", display.Number(unjustified))
	}
	line := fmt.Sprintf("%s, %s, %s, %s stale", display.Count(r.Files, "file"), display.Count(len(r.Findings), "finding"), allowed, display.Number(len(r.Stale)))
	if len(r.Errors) > 0 {
		line += fmt.Sprintf("; %s could not be judged", display.Count(len(r.Errors), "path"))
	}
	return line
}

// localPaths returns a function that respells a path from the root so that it
// opens from the working folder.
func localPaths(root string) func(rel string) string {
	wd, err := policy.Resolve(".")
	return func(rel string) string {
		abs := filepath.Join(root, filepath.FromSlash(rel))
		if err == nil {
			if local, err := filepath.Rel(wd, abs); err == nil && len(local) < len(abs) {
				return local
			}
		}
		return abs
	}
}
