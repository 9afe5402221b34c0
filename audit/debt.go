package audit

import (
	"cmp"
	"math"
	"path"
	"slices"
	"time"
)

// Unjustified is the class in a [Debt] of a finding whose entry names none.
const Unjustified = "UNJUSTIFIED"

// Debt is every finding of an audit, allowed or not. An allowed one counts
// under its entry's class, and any other under the class that it suggests.
type Debt struct {
	Classes  []ClassDebt   // the largest first
	Packages []PackageDebt // the largest first

	// Sleeps are the sleeps in tests whose length the source shows, the longest
	// first. There are none without [Options.Measure].
	Sleeps []Finding
	// Slept is their sum. It takes each once, however often it runs.
	Slept time.Duration
}

// A Tally counts findings.
type Tally struct{ Failing, Allowed int }

// Total is the number of findings, allowed or not.
func (t Tally) Total() int { return t.Failing + t.Allowed }

// ClassDebt is the part of a debt that has one class.
type ClassDebt struct {
	Class string
	Tally
}

// PackageDebt is the part of a debt that is in one folder.
type PackageDebt struct {
	Dir string // slash-separated, relative to the root
	Tally
	Classes []ClassDebt // the largest first
}

// Debt adds up the findings.
func (r *Result) Debt() Debt {
	var d Debt
	all, byDir := ledger{}, map[string]ledger{}
	for _, findings := range [][]Finding{r.Findings, r.Allowed} {
		for i := range findings {
			f := &findings[i]
			dir := path.Dir(f.File)
			if byDir[dir] == nil {
				byDir[dir] = ledger{}
			}
			all.add(f)
			byDir[dir].add(f)
			if f.Sleeps > 0 {
				d.Sleeps = append(d.Sleeps, *f)
				d.Slept += min(f.Sleeps, math.MaxInt64-d.Slept) // a sleep for ever must not wrap the sum
			}
		}
	}
	d.Classes = all.classes()
	for dir, l := range byDir {
		d.Packages = append(d.Packages, PackageDebt{dir, l.sum(), l.classes()})
	}
	slices.SortFunc(d.Packages, func(a, b PackageDebt) int {
		return cmp.Or(cmp.Compare(b.Total(), a.Total()), cmp.Compare(a.Dir, b.Dir))
	})
	slices.SortFunc(d.Sleeps, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Sleeps, a.Sleeps), cmp.Compare(a.File, b.File), cmp.Compare(a.Offset, b.Offset))
	})
	return d
}

// A ledger counts findings by class.
type ledger map[string]Tally

func (l ledger) add(f *Finding) {
	if f.Allowed {
		class := cmp.Or(f.Entry.Class, Unjustified)
		l[class] = l[class].plus(Tally{Allowed: 1})
	} else {
		class := string(f.Class)
		l[class] = l[class].plus(Tally{Failing: 1})
	}
}

func (l ledger) sum() (sum Tally) {
	for _, t := range l {
		sum = sum.plus(t)
	}
	return sum
}

func (l ledger) classes() (classes []ClassDebt) {
	for class, t := range l {
		classes = append(classes, ClassDebt{class, t})
	}
	slices.SortFunc(classes, func(a, b ClassDebt) int {
		return cmp.Or(cmp.Compare(b.Total(), a.Total()), cmp.Compare(a.Class, b.Class))
	})
	return classes
}

func (t Tally) plus(u Tally) Tally { return Tally{t.Failing + u.Failing, t.Allowed + u.Allowed} }
