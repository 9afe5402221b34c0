package history_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/internal/check"
)

// The folder holds a run of the format's first version, in which a kill lost messages.
func Example() {
	reports, err := history.Folder("testdata/v1").Verify(context.Background())
	if err != nil {
		fmt.Println(err)
		return
	}
	report := reports[0]
	fmt.Println(report.Verdict, report.Failed, report.Outages[0].Name)
	// Output: fail [missing] kill bridge
}

func TestAChangedFolderGetsNoVerdict(t *testing.T) {
	for want, c := range map[string]struct{ file, old, changed string }{
		"has changed since the test": {history.SentFile, "\n", "\n\n"},
		"needs a later release":      {history.RunFile, `"version": 1`, `"version": 99`},
		`unknown field "stricter"`:   {history.RunFile, `"checks": {`, `"checks": {"stricter": true,`},
	} {
		folder := history.Folder(t.TempDir())
		check.NoError(t, os.CopyFS(string(folder), os.DirFS("testdata/v1")))
		text, err := os.ReadFile(folder.Path(c.file))
		check.NoError(t, err)
		check.NoError(t, os.WriteFile(folder.Path(c.file), []byte(strings.Replace(string(text), c.old, c.changed, 1)), 0o600))
		_, err = folder.Verify(t.Context())
		check.Error(t, err, want)
	}
}
