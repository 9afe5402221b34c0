package golangci

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/bridgectl/bridgectl/analyzers/policy"
)

func TestDigestFollowsAnInheritedConfig(t *testing.T) {
	top := t.TempDir()
	err := os.CopyFS(top, fstest.MapFS{policy.ConfigFile: {}, "svc/" + policy.ProductionList: {}})
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(top, "svc"))
	before := digest(nil)
	if err := os.WriteFile(filepath.Join(top, policy.ConfigFile), []byte("strict: true"), 0o600); err != nil {
		t.Fatal(err)
	}
	if digest(nil) == before {
		t.Error("the digest is the same after the configuration above has changed")
	}
}
