package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/cmd/internal/cli"
	"github.com/bridgectl/bridgectl/internal/check"
)

func call(t *testing.T, stdin string, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	status = cli.Main(t.Context(), app.Call{Args: args, In: strings.NewReader(stdin), Out: &out, Err: &errs})
	return status, out.String(), errs.String()
}

func TestCommandsUseOnlyTheStreamsTheyAreGiven(t *testing.T) {
	target := filepath.Join(t.TempDir(), "target.jsonl")
	status, sent, notes := call(t, `{"order":1}`+"\n"+`{"order":2}`+"\n", "send", "file:"+target, "--from", "-")
	check.Equal(t, "the status of send", status, 0)
	check.Equal(t, "the lines of the dump", strings.Count(sent, "\n"), 2)
	check.Equal(t, "the summary is on standard error", strings.Contains(notes, "2 acked"), true)

	status, report, _ := call(t, sent, "verify", "-", target)
	check.Equal(t, "the status of verify", status, 0)
	check.Equal(t, "the report is on standard output", strings.HasPrefix(report, "PASS: 2 sent"), true)

	if err := os.Remove(target); err != nil {
		t.Fatal(err)
	}
	status, report, problem := call(t, sent, "verify", "-", target)
	check.Equal(t, "the status without a dump", status, 2)
	check.Equal(t, "the report without a dump", report, "")
	check.Equal(t, "the error is on standard error", strings.Contains(problem, "target.jsonl"), true)
}
