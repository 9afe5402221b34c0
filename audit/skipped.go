package audit

import (
	"io/fs"
	"strings"

	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// Skipped counts what no rule was applied to. The files are Go files. A
// skipped folder is not opened, so it counts as one, whatever it holds.
type Skipped struct {
	ClockFiles     int // these are among [Result.Files] too
	GeneratedFiles int

	// Those that the configuration excludes.
	ExcludedFiles, ExcludedFolders int
	// Those that are vendor, testdata or hidden, apart from .git.
	IgnoredFiles, IgnoredFolders int
}

// skip counts a file or folder that the policy skips.
func (w *walker) skip(p *policy.Policy, abs string, e fs.DirEntry) {
	ignored := policy.Ignored(p.Rel(abs))
	w.mu.Lock()
	defer w.mu.Unlock()
	if e.IsDir() {
		w.unread[abs] = true
	}
	switch {
	case e.Name() == ".git":
	case e.IsDir() && ignored:
		w.skipped.IgnoredFolders++
	case e.IsDir():
		w.skipped.ExcludedFolders++
	case !strings.HasSuffix(e.Name(), ".go"):
	case ignored:
		w.skipped.IgnoredFiles++
	default:
		w.skipped.ExcludedFiles++
	}
}
