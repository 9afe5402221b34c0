package jsonvalue

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-faster/jx"
)

// This file compares the cells of CSV, which are text, with JSON values, which have types.

// compareCell compares two members of the top objects, of which one at least is
// a row's. It reports whether the search is over.
func (d *Differ) compareCell(a, b *node) bool {
	cell, cellTree, other, otherTree := b, &d.B, a, &d.A
	// Of two cells, the one that has a type is the standard for the other.
	if !d.RowB || d.RowA && (b == nil || a != nil && (a.kind == jx.String || b.kind == jx.Bool)) {
		cell, cellTree, other, otherTree = a, &d.A, b, &d.B
	}
	if cell == nil {
		return d.differ(a, b, false)
	}
	text := cellTree.bytes(cell.value)
	switch {
	case other == nil:
		return !spellsNull(text) && d.differ(a, b, false)
	case other.isContainer():
		return d.compareInCell(a, b, cellTree, text)
	}
	value := otherTree.bytes(other.value)
	switch other.kind {
	case jx.Null:
		return !spellsNull(text) && d.differ(a, b, false)
	case jx.Bool:
		return !SpellsBool(text, value[0] == 't') && d.differ(a, b, false)
	case jx.Number:
		if cell.kind == jx.Number && sameNumber(text, value) || spellsNumber(text, value) {
			return d.Rewritten && Inexact(value) && d.differ(a, b, true)
		}
		if spellsLocally(text, value) {
			return d.doubtLocal(a, b)
		}
		return d.differ(a, b, d.Rewritten && cell.kind == jx.Number && roundsTo(text, value))
	}
	return !bytes.Equal(text, value) && d.differ(a, b, false)
}

// compareInCell compares an object or an array with a cell's text, as JSON.
func (d *Differ) compareInCell(a, b *node, cellTree *Tree, text []byte) bool {
	if d.inCell == nil {
		d.inCell = new(Differ)
	}
	in := d.inCell
	in.Ignore, in.OnlyA, in.OnlyB, in.Rewritten = d.Ignore, d.OnlyA, d.OnlyB, d.Rewritten
	in.trail, in.found = append(in.trail[:0], d.trail...), d.found
	var err error
	x, y := a, b
	if cellTree == &d.A {
		err, x = in.A.Parse(text), &in.A.root
		in.B.set(&d.B.value)
	} else {
		err, y = in.B.Parse(text), &in.B.root
		in.A.set(&d.A.value)
	}
	if err != nil {
		return d.differ(a, b, false)
	}
	over := in.compare(x, y)
	d.found = in.found
	return over
}

func (d *Differ) doubtLocal(a, b *node) bool {
	if d.found == nil {
		d.differ(a, b, true)
		d.found.Local = true
	}
	return false
}

// spellsNull knows what databases write for no value. A cell that says null is
// likelier to be the text that a careless bridge has made of one.
func spellsNull(text []byte) bool {
	return len(text) == 0 || string(text) == "NULL" || string(text) == `\N`
}

// SpellsBool reports whether a cell is a boolean, as spreadsheets, Python,
// PostgreSQL or SQLite write it.
func SpellsBool(text []byte, value bool) bool {
	word, digit := "false", byte('0')
	if value {
		word, digit = "true", '1'
	}
	if len(text) == 1 {
		return text[0] == digit || unicode.ToLower(rune(text[0])) == rune(word[0])
	}
	return len(text) == len(word) && bytes.EqualFold(text, []byte(word))
}

var decimal = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

func spellsNumber(text, number []byte) bool {
	text = bytes.TrimSpace(text)
	return decimal.Match(text) && sameNumber(bytes.TrimPrefix(text, []byte("+")), number)
}

// These read a number with a decimal comma, and with a decimal point, less the marks between its thousands.
var localSpellings = []*strings.Replacer{
	strings.NewReplacer(",", ".", ".", "", " ", "", "\u00a0", "", "\u202f", ""),
	strings.NewReplacer(",", "", "'", "", "’", "", " ", "", "\u00a0", "", "\u202f", ""),
}

// spellsLocally reports whether text is the number under some country's rules.
// What reads as a JSON number is not: 1.234 is never 1234.
func spellsLocally(text, number []byte) bool {
	return !decimal.Match(text) && slices.ContainsFunc(localSpellings, func(r *strings.Replacer) bool {
		return spellsNumber([]byte(r.Replace(string(text))), number)
	})
}
