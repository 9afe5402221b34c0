// Package fix plans the fixes for the findings of a timing audit, and says why the
// others have none.
//
// Unlike the audit it loads types, with the go command, and so it only touches
// files that are part of the current build.
package fix

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/rewrite"
	"github.com/bridgectl/bridgectl/analyzers/timing"
	"github.com/bridgectl/bridgectl/audit"
)

// A Plan is the set of fixes for an audit's findings. Making one writes nothing.
type Plan struct {
	Changes []Change // sorted by path
	Left    []Left   // in the audit's order
	// Skipped says which packages may have had fixes, but did not load.
	Skipped []error
}

// A Change is the new text of one file.
type Change struct {
	Path     string // absolute
	Old, New []byte
	Fixes    int
}

// Left is a finding that the plan leaves, or leaves another in the place of.
type Left struct {
	audit.Finding
	Why rewrite.Reason
}

// The reasons that need no types.
const (
	InTest      rewrite.Reason = "in a test: wait for a signal, or run `bridgectl synctest`"
	Justified   rewrite.Reason = "justified in the allowlist"
	NoFix       rewrite.Reason = "of a rule that has no fix"
	DoesNotLoad rewrite.Reason = "in a package that does not build"
)

// A folder is the findings of one package.
type folder struct {
	dir     string
	clock   rewrite.OwnClock
	request rewrite.Request
}

type planner struct {
	Plan
	why      map[rewrite.Site]rewrite.Reason
	progress func(string)
}

// New plans the fixes for an audit's findings, also for those that a list allows
// without a person's justification. It tells progress, if given, what it is doing.
func New(r *audit.Result, progress ...func(doing string)) *Plan {
	p := &planner{why: map[rewrite.Site]rewrite.Reason{}, progress: func(doing string) {
		for _, show := range progress {
			show(doing)
		}
	}}
	findings := slices.Concat(r.Findings, r.Allowed)
	slices.SortStableFunc(findings, func(a, b audit.Finding) int { return cmp.Or(strings.Compare(a.File, b.File), a.Offset-b.Offset) })
	siteOf := func(f audit.Finding) rewrite.Site {
		return rewrite.Site{Path: filepath.Join(r.Root, filepath.FromSlash(f.File)), Offset: f.Offset}
	}
	folders := map[string]*folder{}
	for _, f := range findings {
		site := siteOf(f)
		dir := filepath.Dir(site.Path)
		if folders[dir] == nil {
			folders[dir] = &folder{dir: dir, clock: rewrite.FindClock(f.Policy(), dir)}
		}
		p.sort(f, site, &folders[dir].request)
	}

	byModule := map[string][]*folder{}
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		f, module := folders[dir], cmp.Or(policy.FindModule(dir), dir)
		if p.isWorthLoading(f) && p.isWorthLoadingTests(module, f) {
			byModule[module] = append(byModule[module], f)
		}
	}
	for _, module := range slices.Sorted(maps.Keys(byModule)) {
		p.fixModule(module, byModule[module])
	}

	slices.SortFunc(p.Changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	for _, f := range findings {
		if why := p.why[siteOf(f)]; why != "" {
			p.Left = append(p.Left, Left{f, why})
		}
	}
	return &p.Plan
}

// sort adds a finding to a request, or notes why it has no place there.
func (p *planner) sort(f audit.Finding, site rewrite.Site, r *rewrite.Request) {
	switch {
	case f.IsJustified():
		p.why[site] = Justified
		r.Kept = append(r.Kept, site)
	case f.Rule == timing.TestSleep:
		p.why[site] = InTest
	case !f.Rule.HasFix():
		p.why[site] = NoFix
	default:
		r.Sites = append(r.Sites, site)
	}
}

func (p *planner) leave(f *folder, why rewrite.Reason) {
	for _, site := range f.request.Sites {
		p.why[site] = why
	}
}

func (p *planner) fixModule(module string, folders []*folder) {
	p.progress("loading the types of " + module)
	loaded, err := load(module, folders, true)
	if err != nil {
		p.Skipped = append(p.Skipped, fmt.Errorf("%s: %w", module, err))
	}
	for i, f := range folders {
		p.progress(fmt.Sprintf("fixing package %d of %d in %s", i+1, len(folders), module))
		switch pkg := loaded[f.dir]; {
		case err != nil:
			p.leave(f, DoesNotLoad)
		case pkg == nil:
			p.leave(f, rewrite.OtherBuild)
		default:
			if err := p.fixPackage(f, pkg); err != nil {
				p.Skipped = append(p.Skipped, fmt.Errorf("%s: %w", pkg.PkgPath, err))
				p.leave(f, DoesNotLoad)
			}
		}
	}
}

func (f *folder) plan(pkg *packages.Package) (rewrite.Result, error) {
	if len(pkg.Errors) > 0 {
		return rewrite.Result{}, pkg.Errors[0]
	}
	return rewrite.Plan(rewrite.Package{
		Dir: f.dir, Fset: pkg.Fset, Files: pkg.Syntax, Types: pkg.Types, Info: pkg.TypesInfo,
		ReadFile: os.ReadFile, Clock: f.clock,
	}, f.request)
}

func (p *planner) fixPackage(f *folder, pkg *packages.Package) error {
	result, err := f.plan(pkg)
	maps.Copy(p.why, result.Left)
	for _, c := range result.Changes {
		p.Changes = append(p.Changes, Change{Path: c.Path, Old: c.Old, New: c.New, Fixes: len(c.Fixed)})
	}
	return err
}

// Lists returns the changes that keep the allowlists true to the fixed code.
func (p *Plan) Lists() ([]audit.ListChange, error) {
	files := map[string]audit.Rewrite{}
	for _, c := range p.Changes {
		files[c.Path] = audit.Rewrite{Old: c.Old, New: c.New}
	}
	return audit.FollowRewrites(files)
}
