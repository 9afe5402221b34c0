// Package rewrite moves the waits of one type-checked package onto a Clock, and
// makes them cancellable. It is the code behind "audit --fix" and behind the
// analyzer's suggested fixes. It writes nothing.
//
// # Which Clock a wait moves to
//
// A Clock is a parameter, or a field of the receiver, of any type whose methods
// match. One of an interface or pointer type is used only if the package shows
// that it is never nil: every literal and constructor sets the field before it
// calls a method, and no code passes nil for it or allows for nil. A field that
// is copied from an option counts only if the package calls it already.
//
// A receiver without a Clock gets a field for one, unless that could change what
// the program does. That is so if the type has only exported fields, is made by
// a literal without keys, is converted to another struct, is given to unsafe or
// encoding/binary, or is assigned as a whole, as in *s = Server{}.
//
// Where a variable holds both timers that move and timers that do not, the
// latter are wrapped in clock.RealTimer.
//
// A time stays real if it may become the deadline of a socket: the package gives
// it to a method such as SetDeadline, or to a parameter named for a deadline in
// code of another package.
package rewrite

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
)

// A Package is the code to rewrite. If Files has its tests too, they are rewritten
// to match. If not, no fix is made that they might not compile with.
type Package struct {
	Dir      string
	Fset     *token.FileSet
	Files    []*ast.File
	Types    *types.Package
	Info     *types.Info
	ReadFile func(path string) ([]byte, error)

	Clock OwnClock
}

// A Site is the place of a finding.
type Site struct {
	Path   string // absolute
	Offset int
}

// A Request says what to fix.
type Request struct {
	Sites []Site
	// Kept are the findings whose lines must stay as they are.
	Kept []Site
	// OneFile leaves out each fix that would change more than one file.
	OneFile bool
}

// A Result holds the fixes for a package, which compiles with them.
type Result struct {
	Changes []Change // sorted by path
	// Left says why a finding will still be there, or another in its place.
	Left map[Site]Reason
}

// A Change is the new text of one file.
type Change struct {
	Path     string
	Old, New []byte
	Fixed    []Site
}

// A planner gathers the edits to a package.
type planner struct {
	*source
	own  *types.Package // the module's own Clock, or nil
	left map[Site]Reason

	fixes     []*fix
	holders   map[*types.TypeName]*holder
	moved     map[*ast.CallExpr]bool // the raw calls that go onto a Clock
	deadlines map[*ast.CallExpr]bool // see realTimes
}

// Plan returns the fixes for some findings.
func Plan(pkg Package, r Request) (Result, error) {
	src, err := readSource(pkg, r.Kept)
	if err != nil {
		return Result{}, err
	}
	p := &planner{source: src, left: map[Site]Reason{}, holders: map[*types.TypeName]*holder{}, moved: map[*ast.CallExpr]bool{}}
	if pkg.Clock.Path != "" {
		if p.own, err = src.importClock(); err != nil {
			return Result{}, err
		}
	}
	waits := p.waitsAt(r.Sites)
	p.moveTimers(waits)
	for _, w := range waits {
		p.fixWait(w)
	}
	for _, t := range slices.SortedFunc(maps.Keys(p.holders), func(a, b *types.TypeName) int { return cmp.Compare(a.Pos(), b.Pos()) }) {
		p.completeHolder(p.holders[t])
	}
	return Result{Changes: p.changes(p.usable(r.OneFile)), Left: p.left}, nil
}

// usable returns the fixes that touch only what may change.
func (p *planner) usable(oneFile bool) []*fix {
	return slices.DeleteFunc(slices.Clone(p.fixes), func(f *fix) bool {
		if f.mergedInto != nil || len(f.sites) == 0 {
			return true
		}
		files := map[*file]bool{}
		for _, e := range f.edits {
			files[e.file] = true
			if e.file.isGenerated {
				p.drop(f, Generated)
				return true
			}
		}
		return oneFile && len(files) > 1
	})
}

// changes applies the fixes. Any that the compiler would refuse is left out.
func (p *planner) changes(fixes []*fix) []Change {
	if len(fixes) == 0 {
		return nil
	}
	changes, err := p.compile(fixes)
	if err == nil {
		return changes
	}
	var good []*fix
	for _, f := range fixes {
		with, err := p.compile(append(slices.Clip(good), f))
		if err != nil {
			p.drop(f, Reason(fmt.Sprintf("%s (%v)", WouldNotCompile, err)))
			continue
		}
		good = append(good, f)
		changes = with
	}
	return changes
}

func (p *planner) drop(f *fix, why Reason) {
	for _, site := range f.sites {
		p.left[site] = why
	}
}
