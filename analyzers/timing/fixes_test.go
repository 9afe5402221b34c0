package timing_test

import (
	"os"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"
	"golang.org/x/tools/txtar"

	"github.com/bridgectl/bridgectl/analyzers/timing"
)

func TestSuggestedFixes(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/fixes/suggested.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(archive)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	analysistest.RunWithSuggestedFixes(t, dir, timing.Analyzer, "./...")
}
