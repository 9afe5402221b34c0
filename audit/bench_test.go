package audit_test

import (
	"go/build"
	"path/filepath"
	"testing"

	"github.com/bridgectl/bridgectl/audit"
)

func BenchmarkRunOnGOROOT(b *testing.B) {
	for b.Loop() {
		if _, err := audit.Run(audit.Options{Paths: []string{filepath.Join(build.Default.GOROOT, "src")}}); err != nil {
			b.Fatal(err)
		}
	}
}
