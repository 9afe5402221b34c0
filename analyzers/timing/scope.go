package timing

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bridgectl/bridgectl/analyzers/internal/catalog"
	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// A root is what all the folders below one policy have in common.
type root struct {
	*Checker
	policy       *policy.Policy
	catalog      catalog.Catalog
	policies     typed.Memo[string, *policy.Policy] // by folder
	vocabularies sync.Map                           // of *vocabulary, by packageKey
}

// A scope is the work on one folder, and on whatever its verdicts lead to.
type scope struct {
	*root
	program *typed.Program
	units   map[*typed.Decl]*unit
	words   map[packageKey]*vocabulary
	helpers map[helperQuestion]bool
	bubbled map[bubbleQuestion]bool

	reassigned map[variable]bool
	lastLine   line // of the latest finding
}

func (c *Checker) newScope(known *knowledge, p *policy.Policy) *scope {
	r := known.roots.Get(p, func() *root {
		return &root{Checker: c, policy: p, catalog: catalog.Builtin().With(p.Libraries())}
	})
	return &scope{
		root: r, program: known.tree.Program(r.catalog),
		units: map[*typed.Decl]*unit{}, words: map[packageKey]*vocabulary{},
		helpers: map[helperQuestion]bool{}, bubbled: map[bubbleQuestion]bool{},
		reassigned: map[variable]bool{},
	}
}

// judge runs the rules for a kind of file, and returns the findings in source order.
func (s *scope) judge(f *typed.File, kind policy.Kind) (findings []Finding, err error) {
	text, err := f.Text()
	if err != nil {
		return nil, err
	}
	var (
		matching []*Rule
		offsets  []int
	)
	for _, r := range rules {
		if r.Applies != kind || !s.policy.Enabled(r.Name, !r.OptIn) {
			continue
		}
		if found := r.search(s, f); len(found) > 0 {
			matching = append(matching, r)
			offsets = append(offsets, found...)
		}
	}
	if mayWait(f, text, offsets) && f.Broken() {
		return nil, f.Fault()
	}
	for _, d := range f.DeclsAt(offsets) {
		if u := s.open(d); u != nil {
			findings = append(findings, u.run(matching...)...)
		}
	}
	if faults := s.program.TakeFaults(); len(faults) > 0 {
		return nil, faults[0].Fault()
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Offset, b.Offset) })
	number(findings, text)
	return findings, nil
}

// mayWait reports whether a file has to be valid Go for the audit to be sure.
// One whose imports cannot be read, as in UTF-16, may hide anything.
func mayWait(f *typed.File, text []byte, offsets []int) bool {
	if f.Header().Package != "" {
		return len(offsets) > 0
	}
	return bytes.IndexByte(text, 0) >= 0 || len(offsets) > 0 || len(f.Mentions(rawWaits.names()...)) > 0
}

// kindOf says how the audit treats a file that a verdict leads to, which may
// be below another root. A generated file is skipped.
func (s *scope) kindOf(f *typed.File) policy.Kind {
	dir := f.Folder.Dir
	if dir == "" || f.Header().Generated {
		return policy.Skipped
	}
	p := s.policyAt(dir)
	if p == nil {
		return policy.Production
	}
	return p.Kind(p.Rel(f.Path()))
}

// policyAt returns the policy that governs a folder, or nil if it is faulty.
func (r *root) policyAt(dir string) *policy.Policy {
	if dir == r.policy.Root {
		return r.policy
	}
	return r.policies.Get(dir, func() *policy.Policy {
		if strings.HasPrefix(dir, r.policy.Root+string(filepath.Separator)) && !policy.IsRoot(dir) {
			return r.policyAt(filepath.Dir(dir))
		}
		p, _ := LoadPolicy(policy.FindRoot(dir)) // the audit of that root reports the error
		return p
	})
}

// listed reports whether one of the catalogue's lists names a symbol.
func (s *scope) listed(symbol typed.Symbol, list func(*catalog.Library) []string) bool {
	library := s.catalog[symbol.Path]
	return library != nil && slices.Contains(list(library), symbol.Name)
}

// importedWords returns a list's names in the libraries that f imports, as they
// stand in code.
func (s *scope) importedWords(f *typed.File, list func(*catalog.Library) []string) (words []string) {
	for _, i := range f.Header().Imports {
		if library := s.catalog[i.Path]; library != nil {
			for _, name := range list(library) {
				words = append(words, lastName(name))
			}
		}
	}
	return words
}

// lastName returns "Name" of "Type.Name".
func lastName(name string) string { return name[strings.LastIndex(name, ".")+1:] }

// The lists of a library.
func waiting(l *catalog.Library) []string  { return l.Waits }
func endless(l *catalog.Library) []string  { return l.Endless }
func realTime(l *catalog.Library) []string { return l.Real }
func bubbling(l *catalog.Library) []string { return l.Bubbles }
