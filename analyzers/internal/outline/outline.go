// Package outline finds the declarations and the names in Go source without
// parsing it. That is ten times cheaper, and lets the audit parse only the few
// declarations that a verdict needs.
package outline

import (
	"bytes"
	"go/token"
)

// A Decl is a package-level declaration. Each spec in a group of types or
// variables is one. A group of constants stays whole, because of iota.
type Decl struct {
	Keyword  token.Token // FUNC, TYPE, VAR or CONST
	Names    []string
	Receiver string // the name of a method's type

	// The text from Start to End follows the keyword. A function's body starts
	// at Body, which is End for any other declaration.
	Start, Body, End int
}

// Scan returns the declarations of a file in order. It also reports whether
// the file has the shape of valid Go: if not, some may be missing.
func Scan(src []byte) (decls []Decl, ok bool) {
	s := scanner{src: src}
	if bytes.HasPrefix(src, []byte("\uFEFF")) {
		s.at = len("\uFEFF")
	}
	for s.skipToStatement() {
		switch keyword := token.Lookup(s.word()); keyword {
		case token.FUNC:
			decls = append(decls, s.function())
		case token.TYPE, token.VAR:
			decls = append(decls, s.specs(keyword)...)
		case token.CONST:
			decls = append(decls, s.constants())
		case token.PACKAGE, token.IMPORT:
			s.skipSpace()
			s.finishStatement()
		default:
			s.broken = true
			s.finishStatement()
			s.at++
		}
	}
	return decls, !s.broken
}

func (s *scanner) function() Decl {
	d := Decl{Keyword: token.FUNC, Start: s.at}
	s.skipSpace()
	if s.peek() == '(' {
		d.Receiver = s.receiver()
	}
	d.Names = []string{s.word()}
	d.Body = s.finishStatement()
	d.End = s.at
	return d
}

// receiver reads "(name *Type[P])" and returns the name of the type.
func (s *scanner) receiver() (name string) {
	inside := scanner{src: s.src, at: s.at + 1}
	s.skipBrackets()
	for inside.at < s.at && inside.peek() != '[' && inside.peek() != ')' {
		word := inside.word()
		if word != "" {
			name = word
		} else if c := inside.peek(); c != '[' && c != ')' {
			inside.at++
		}
	}
	return name
}

// specs reads what follows a keyword: one spec, or a group of them.
func (s *scanner) specs(keyword token.Token) (specs []Decl) {
	s.skipSpace()
	if s.peek() != '(' {
		return []Decl{s.spec(keyword)}
	}
	s.at++
	for s.skipToStatement() && !closes[s.peek()] {
		specs = append(specs, s.spec(keyword))
	}
	s.broken = s.broken || s.peek() != ')'
	s.at = min(s.at+1, len(s.src))
	return specs
}

func (s *scanner) spec(keyword token.Token) Decl {
	d := Decl{Keyword: keyword, Start: s.at}
	d.Names = []string{s.word()}
	for s.skipBlanks(); s.peek() == ','; s.skipBlanks() {
		s.at++
		d.Names = append(d.Names, s.word())
	}
	s.finishStatement()
	d.Body, d.End = s.at, s.at
	return d
}

func (s *scanner) constants() Decl {
	d := Decl{Keyword: token.CONST, Start: s.at}
	for _, spec := range s.specs(token.CONST) {
		d.Names = append(d.Names, spec.Names...)
	}
	d.Body, d.End = s.at, s.at
	return d
}
