package audit

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// An UnmatchedGlob is a glob of a configuration that matches nothing.
type UnmatchedGlob struct {
	policy.Glob
	Config string // the file that holds it; above the root if it is inherited
}

// matchGlobs notes which of the policy's globs match one of a folder's entries.
func (w *walker) matchGlobs(p *policy.Policy, dir string, entries []fs.DirEntry) {
	for _, g := range p.Globs() {
		if _, done := w.matchedGlobs.Load(g); done {
			continue
		}
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return g.Matches(filepath.Join(dir, e.Name())) }) {
			w.matchedGlobs.Store(g, true)
		}
	}
}

// unmatchedGlobs returns the globs that did not match, though the walk went
// through the folder in which they would.
func (w *walker) unmatchedGlobs() (unmatched []UnmatchedGlob) {
	if len(w.failures) > 0 {
		return nil // a folder may have gone unread
	}
	for _, p := range w.policies {
		for _, g := range p.Globs() {
			_, matched := w.matchedGlobs.Load(g)
			if matched || !w.targets.covers(g.Base()) || w.unread.covers(g.Base()) {
				continue
			}
			config, _ := filepath.Rel(w.top.Root, filepath.Join(g.Root, policy.ConfigFile)) // one root is below the other
			unmatched = append(unmatched, UnmatchedGlob{g, filepath.ToSlash(config)})
		}
	}
	slices.SortFunc(unmatched, func(a, b UnmatchedGlob) int {
		return cmp.Or(cmp.Compare(a.Config, b.Config), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Text, b.Text))
	})
	return slices.Compact(unmatched)
}
