package jsonvalue

import (
	"bytes"
	"math"
	"slices"

	"github.com/go-faster/jx"
)

// A Difference is a place at which two values differ.
type Difference struct {
	Path Path
	A, B string
	// Doubtful says that rewriting one side, as [Differ.Rewritten] describes,
	// could have made the difference or could hide one.
	Doubtful bool
	// Local says instead that a cell may be the number in a local spelling, such as 1,5.
	Local bool
}

// Absent stands for the value on the side that has none.
const Absent = "nothing"

// A Differ compares the values A and B. It is not safe for concurrent use.
type Differ struct {
	A, B   Tree
	Ignore []Path
	// Rewritten says that a side went through cJSON, which rounds numbers to
	// float64, prints null for those out of range, and cuts strings at a NUL.
	Rewritten bool
	// RowA and RowB say that a side is an object made from a row of CSV.
	RowA, RowB bool
	// OnlyA and OnlyB are paths that only one side needs to have.
	OnlyA, OnlyB []Path

	inCell *Differ // for a cell that holds JSON
	trail  []place
	found  *Difference
}

// A place is a [Step] that has not copied its key.
type place struct {
	key   []byte
	index int
}

// Parse sets A and B, and returns the errors of [Tree.Parse].
func (d *Differ) Parse(a, b []byte) (errA, errB error) {
	errA = d.A.Parse(a)
	if bytes.Equal(a, b) {
		d.B.set(&d.A.value)
		return errA, errA
	}
	return errA, d.B.Parse(b)
}

// Diff returns a difference, a certain one if there is any, or nil.
func (d *Differ) Diff() *Difference {
	d.trail, d.found = d.trail[:0], nil
	d.compare(&d.A.root, &d.B.root)
	return d.found
}

// compare reports whether the search is over. Either node may be nil.
func (d *Differ) compare(a, b *node) bool {
	if (d.RowA || d.RowB) && len(d.trail) == 1 {
		return d.compareCell(a, b)
	}
	return d.compareNodes(a, b)
}

func (d *Differ) compareNodes(a, b *node) bool {
	if a == nil || b == nil {
		return d.differ(a, b, false)
	}
	if a.kind != b.kind {
		return d.differ(a, b, d.Rewritten && (overflows(&d.A, a, b) || overflows(&d.B, b, a)))
	}
	if a.isContainer() {
		return d.compareChildren(a.kind, d.A.children(*a), d.B.children(*b))
	}
	x, y := d.A.bytes(a.value), d.B.bytes(b.value)
	switch {
	case a.kind != jx.Number:
		return !bytes.Equal(x, y) && d.differ(a, b, d.Rewritten && bytes.Equal(untilNUL(x), untilNUL(y)))
	case sameNumber(x, y):
		return d.Rewritten && Inexact(x) && d.differ(a, b, true)
	}
	return d.differ(a, b, d.Rewritten && roundsTo(x, y))
}

func (d *Differ) compareChildren(kind jx.Type, as, bs []node) bool {
	for i := 0; len(as) > 0 || len(bs) > 0; i++ {
		order := len(bs[:min(1, len(bs))]) - len(as[:min(1, len(as))]) // the side with some left goes first
		if order == 0 {
			order = compareKeys(d.A.bytes(as[0].key), d.B.bytes(bs[0].key))
		}
		var a, b *node
		at := place{index: i}
		if order <= 0 {
			a, as = &as[0], as[1:]
			at.key = d.A.bytes(a.key)
		}
		if order >= 0 {
			b, bs = &bs[0], bs[1:]
			at.key = d.B.bytes(b.key)
		}
		if kind == jx.Object {
			at.index = -1
		}
		d.trail = append(d.trail, at)
		ignored := d.at(d.Ignore) || b == nil && d.at(d.OnlyA) || a == nil && d.at(d.OnlyB)
		if !ignored && d.compare(a, b) {
			return true
		}
		d.trail = d.trail[:len(d.trail)-1]
	}
	return false
}

// at reports whether the comparison is at one of the paths.
func (d *Differ) at(paths []Path) bool {
	return slices.ContainsFunc(paths, func(p Path) bool {
		return slices.EqualFunc(p, d.trail, func(s Step, at place) bool { return s.leadsTo(at.key, at.index) })
	})
}

// differ records a difference, and reports whether it is certain.
func (d *Differ) differ(a, b *node, doubtful bool) bool {
	if doubtful && d.found != nil {
		return false
	}
	d.found = &Difference{A: Absent, B: Absent, Doubtful: doubtful}
	for _, at := range d.trail {
		d.found.Path = append(d.found.Path, Step{Key: string(at.key), Index: at.index})
	}
	if a != nil {
		d.found.A = d.A.show(*a)
	}
	if b != nil {
		d.found.B = d.B.show(*b)
	}
	return !doubtful
}

func overflows(t *Tree, number, other *node) bool {
	return number.kind == jx.Number && other.kind == jx.Null && math.IsInf(toFloat(t.bytes(number.value)), 0)
}

func untilNUL(s []byte) []byte {
	s, _, _ = bytes.Cut(s, []byte{0})
	return s
}
