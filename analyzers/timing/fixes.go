package timing

import (
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/go/analysis"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/rewrite"
)

// HasFix reports whether package rewrite can fix some of the rule's findings.
func (r *Rule) HasFix() bool { return r == RawWait || r == UncancellableWait }

// FixFiles returns the fixes that each need only one file, for the findings of a
// package that are not allowed. The lines of those that are stay as they are, since
// a driver changes no list.
func FixFiles(pkg rewrite.Package, verdicts []File) ([]rewrite.Change, error) {
	request := rewrite.Request{OneFile: true}
	for _, v := range verdicts {
		for _, f := range v.Findings {
			site := rewrite.Site{Path: filepath.Join(pkg.Dir, path.Base(v.Path)), Offset: f.Offset}
			if f.Entry != nil {
				request.Kept = append(request.Kept, site)
			} else if f.Rule.HasFix() {
				request.Sites = append(request.Sites, site)
			}
		}
	}
	if request.Sites == nil {
		return nil, nil
	}
	dir, err := policy.Resolve(pkg.Dir)
	if err != nil {
		return nil, err
	}
	p, err := LoadPolicy(policy.FindRoot(dir))
	if err != nil {
		return nil, err
	}
	pkg.Clock = rewrite.FindClock(p, dir)
	result, err := rewrite.Plan(pkg, request)
	return result.Changes, err
}

// suggestions holds the fixes for the diagnostics of one folder.
type suggestions []rewrite.Change

// suggest returns no fixes unless the driver has checked the package's types without error.
func suggest(pass *analysis.Pass, dir string, verdicts []File) suggestions {
	if pass.Pkg == nil || pass.TypesInfo == nil || len(pass.TypesInfo.Scopes) == 0 || len(pass.TypeErrors) > 0 {
		return nil
	}
	read := os.ReadFile
	if pass.ReadFile != nil {
		read = pass.ReadFile
	}
	// A finding is reported whether or not its fix could be planned.
	changes, _ := FixFiles(rewrite.Package{
		Dir: filepath.Clean(dir), Fset: pass.Fset, Files: pass.Files, Types: pass.Pkg, Info: pass.TypesInfo, ReadFile: read,
	}, verdicts)
	return changes
}

// at returns the fix for a finding. A file's findings share one, since they share its imports.
func (s suggestions) at(file *token.File, offset int) []analysis.SuggestedFix {
	i := slices.IndexFunc(s, func(c rewrite.Change) bool {
		return slices.Contains(c.Fixed, rewrite.Site{Path: file.Name(), Offset: offset})
	})
	if i < 0 {
		return nil
	}
	fix := analysis.SuggestedFix{Message: "Move this file's waits onto a Clock, and make them cancellable"}
	for _, e := range udiff.Lines(string(s[i].Old), string(s[i].New)) {
		fix.TextEdits = append(fix.TextEdits, analysis.TextEdit{Pos: file.Pos(e.Start), End: file.Pos(e.End), NewText: []byte(e.New)})
	}
	return []analysis.SuggestedFix{fix}
}
