package clock_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/clock"
)

func TestSourceHasEveryFile(t *testing.T) {
	err := fs.WalkDir(os.DirFS("."), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || path == "source.go" {
			return err
		}
		_, err = fs.Stat(clock.Source, path)
		return err
	})
	if err != nil {
		t.Error(err)
	}
}
