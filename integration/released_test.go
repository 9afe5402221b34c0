//go:build integration

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// releasedCommit is the release from which an upgrade must find all that was left.
const releasedCommit = "5bc8546"

var buildReleased = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(binaryDir, "released")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	// With -trimpath, the build cache serves one temporary folder as well as another.
	const script = `git -C .. archive "$1" | tar -x -C "$2" && cd "$2" && go build -trimpath -o released ./cmd/bridgectl`
	if out, err := exec.Command("sh", "-c", script, "sh", releasedCommit, dir).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return filepath.Join(dir, "released"), nil
})

// releasedBinary skips the test if the clone lacks the commit.
func releasedBinary(t *testing.T) string {
	t.Helper()
	if err := exec.Command("git", "cat-file", "-e", releasedCommit+"^{commit}").Run(); err != nil {
		t.Skipf("the commit %s is not in this clone: %v", releasedCommit, err)
	}
	return orFatal(buildReleased())(t)
}
