// Package bridgetest runs a scenario inside go test.
//
// The packages below it are the parts of the command bridgectl test.
package bridgetest

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/bridgetest/flags"
	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/bridgetest/plan"
	"github.com/bridgectl/bridgectl/internal/flagvalue"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/report"
)

// Run does what bridgectl test does with the same arguments, and ends the test with the
// text report unless the verdict is a pass. The arguments are the path of a scenario,
// flags, or both. A scenario's "bridgectl" is looked up in PATH. It returns a report for
// each receiver.
//
// The history and the logs go to the test's ArtifactDir, which go test -artifacts keeps.
func Run(t testing.TB, args ...string) testcontent.Reports {
	t.Helper()
	set := pflag.NewFlagSet("bridgetest.Run", pflag.ContinueOnError)
	p := plan.New(set)
	if err := cmp.Or(flagvalue.Repeated(set, args), set.Parse(args)); err != nil {
		t.Fatal(err)
	}
	if set.NArg() > 1 {
		t.Fatalf("want at most one scenario, and got %q", set.Args())
	}
	p.Scenario, p.Console = set.Arg(0), flags.Console{In: os.Stdin, Notes: t.Output()}
	work, err := os.MkdirTemp(t.ArtifactDir(), "run") //nolint:usetesting // -artifacts keeps it
	if err != nil {
		t.Fatal(err)
	}
	if err := p.Run(t.Context(), plan.Work(work)); err != nil {
		t.Fatal(err)
	}
	reports, err := history.Folder(work).Verify(t.Context())
	if err != nil {
		t.Fatal(flags.Hint(err))
	}
	if reports.Verdict() != testcontent.Pass {
		var text strings.Builder
		if err := report.Text.Write(&text, reports...); err != nil {
			t.Error(err)
		}
		t.Fatal("\n" + text.String())
	}
	return reports
}
