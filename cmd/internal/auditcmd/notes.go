package auditcmd

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/internal/display"
)

// printNotes says what a run left out, and which globs did nothing.
func printNotes(w *bufio.Writer, r *audit.Result) {
	local := localPaths(r.Root)
	for _, g := range r.Unmatched {
		position := fmt.Sprintf("%s:%d:", display.Printable(local(g.Config)), g.Line)
		fmt.Fprintln(w, display.Bold.Sprint(position), display.Hint.Sprint("warning:"), display.Printable(unmatchedMessage(g)))
	}
	printCounts(w, r)
}

func unmatchedMessage(g audit.UnmatchedGlob) string {
	return fmt.Sprintf(`the glob "%s" under %s matches nothing`, g.Text, g.Key)
}

func printCounts(w *bufio.Writer, r *audit.Result) {
	var parts []string
	count := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, display.Count(n, noun))
		}
	}
	count(r.Skipped.ClockFiles, "Clock file")
	count(r.Skipped.GeneratedFiles, "generated file")
	count(r.Skipped.ExcludedFiles, "excluded file")
	count(r.Skipped.ExcludedFolders, "excluded folder")
	count(r.Skipped.IgnoredFiles, "hidden file")
	count(r.Skipped.IgnoredFolders, "vendor, testdata or hidden folder")
	if len(parts) > 0 {
		fmt.Fprintln(w, "Exempt or skipped:", strings.Join(parts, "; "))
	}
	if r.Withheld > 0 {
		fmt.Fprintln(w, "Left out by --rule:", display.Count(r.Withheld, "other failure"))
	}
}

// jsonNotes is what printNotes says, for the formats that are JSON.
type jsonNotes struct {
	Skipped   jsonSkipped `json:"skipped"`
	Unmatched []jsonGlob  `json:"unmatched_globs,omitempty"`
	Withheld  int         `json:"left_out_by_rule,omitempty"`
}

type jsonSkipped struct {
	ClockFiles      int `json:"clock_files"`
	GeneratedFiles  int `json:"generated_files"`
	ExcludedFiles   int `json:"excluded_files"`
	ExcludedFolders int `json:"excluded_folders"`
	IgnoredFiles    int `json:"ignored_files"`
	IgnoredFolders  int `json:"ignored_folders"`
}

type jsonGlob struct {
	Config string `json:"config"`
	Line   int    `json:"line"`
	Key    string `json:"key"`
	Glob   string `json:"glob"`
}

func newJSONNotes(r *audit.Result) jsonNotes {
	notes := jsonNotes{Skipped: jsonSkipped(r.Skipped), Withheld: r.Withheld}
	for _, g := range r.Unmatched {
		notes.Unmatched = append(notes.Unmatched, jsonGlob{g.Config, g.Line, g.Key, g.Text})
	}
	return notes
}
