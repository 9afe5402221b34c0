package auditcmd

import (
	"bufio"
	"fmt"
	"path"
	"strings"

	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/internal/display"
)

// A workflow command ends at a line end, and a property also at a comma or a colon.
var (
	githubData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// printGitHub prints the workflow commands that annotate a run of GitHub Actions.
func printGitHub(w *bufio.Writer, r *audit.Result) {
	command := func(level, properties, text string) {
		fmt.Fprintln(w, display.Printable("::"+level+" "+properties+"::"+githubData.Replace(text)))
	}
	// These go first because GitHub shows only a step's first annotations.
	for _, err := range r.Errors {
		command("error", "title=could not be judged", err.Error())
	}
	for _, a := range annotations(r) {
		place := fmt.Sprintf("file=%s,line=%d", githubProperty.Replace(a.file), a.line)
		if a.column > 0 {
			place += fmt.Sprintf(",col=%d,endColumn=%d", a.column, a.endColumn)
		}
		command("error", place+",title="+a.rule, a.text())
	}
	prefix := repositoryPrefix(r.Root)
	for _, g := range r.Unmatched {
		file := githubProperty.Replace(path.Join(prefix, g.Config))
		command("warning", fmt.Sprintf("file=%s,line=%d,title=unmatched glob", file, g.Line), unmatchedMessage(g))
	}
	printCounts(w, r)
	fmt.Fprintln(w, summary(r))
}
