package outline

import (
	"bytes"
	"go/token"
	"unicode/utf8"
)

// A scanner knows just enough of Go to find where a statement ends: comments,
// literals, brackets, and where a line end implies a semicolon.
type scanner struct {
	src    []byte
	at     int
	broken bool
}

type byteSet [256]bool

func setOf(chars string) (set byteSet) {
	for _, c := range []byte(chars) {
		set[c] = true
	}
	return set
}

var (
	opens   = setOf("([{")
	closes  = setOf(")]}")
	quotes  = setOf("\"'`")
	notable = setOf("([{)]}\"'`/")
)

// inWord reports whether c can be part of an identifier or a number.
func inWord(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' || c >= utf8.RuneSelf
}

// peek returns the next byte, or zero at the end.
func (s *scanner) peek() byte {
	if s.at < len(s.src) {
		return s.src[s.at]
	}
	return 0
}

// word reads the next identifier, and returns "" if something else is next.
func (s *scanner) word() string {
	s.skipSpace()
	start := s.at
	for inWord(s.peek()) {
		s.at++
	}
	return string(s.src[start:s.at])
}

// skipBlanks passes over spaces and comments, but no line end outside them.
func (s *scanner) skipBlanks() {
	for {
		if c := s.peek(); c == ' ' || c == '\t' || c == '\r' {
			s.at++
		} else if !s.skipComment() {
			return
		}
	}
}

func (s *scanner) skipSpace() {
	for s.skipBlanks(); s.peek() == '\n'; s.skipBlanks() {
		s.at++
	}
}

// skipToStatement reports whether there is another statement.
func (s *scanner) skipToStatement() bool {
	for s.skipSpace(); s.peek() == ';'; s.skipSpace() {
		s.at++
	}
	return s.at < len(s.src)
}

// skipComment reports whether a comment was next.
func (s *scanner) skipComment() bool {
	if s.peek() != '/' || s.at+1 == len(s.src) {
		return false
	}
	switch s.src[s.at+1] {
	case '/':
		line, _, _ := bytes.Cut(s.src[s.at:], []byte("\n"))
		s.at += len(line)
	case '*':
		s.at += len("/*")
		s.skipPast("*/")
	default:
		return false
	}
	return true
}

func (s *scanner) skipPast(end string) {
	_, rest, found := bytes.Cut(s.src[s.at:], []byte(end))
	s.at = len(s.src) - len(rest)
	s.broken = s.broken || !found
}

// skipLiteral passes over the string or the character that is next.
func (s *scanner) skipLiteral() {
	quote := s.src[s.at]
	s.at++
	if quote == '`' {
		s.skipPast("`")
		return
	}
	for i := s.at; i < len(s.src) && s.src[i] != '\n'; i++ {
		switch s.src[i] {
		case '\\':
			i++
		case quote:
			s.at = i + 1
			return
		}
	}
	s.broken = true
}

// skipBrackets passes over the bracket that is next, and all up to its partner.
func (s *scanner) skipBrackets() {
	for depth := 0; ; {
		// Most of the source goes through this loop.
		i, src := s.at, s.src
		for i < len(src) && !notable[src[i]] {
			i++
		}
		s.at = i
		switch c := s.peek(); {
		case i == len(src):
			s.broken = true
			return
		case opens[c]:
			depth++
			s.at++
		case closes[c]:
			depth--
			s.at++
			if depth == 0 {
				return
			}
		case quotes[c]:
			s.skipLiteral()
		case !s.skipComment():
			s.at++
		}
	}
}

// finishStatement moves to the end of a statement that has begun. If it ends
// in a block, it returns where that starts, and otherwise the end.
func (s *scanner) finishStatement() (block int) {
	complete := true // a line end here would end the statement
	previous := token.IDENT
	block = -1
	for s.skipBlanks(); s.at < len(s.src); s.skipBlanks() {
		c := s.peek()
		if c == ';' || closes[c] || c == '\n' && complete {
			break
		}
		start, current := s.at, token.IDENT
		switch {
		case opens[c]:
			s.skipBrackets()
		case quotes[c]:
			s.skipLiteral()
		case inWord(c):
			current = token.Lookup(s.word())
		case c == '.' && s.endsNumber():
			s.at++
		default:
			current = token.ILLEGAL
			s.at++
		}
		block = -1
		if c == '{' && previous != token.STRUCT && previous != token.INTERFACE {
			block = start
		}
		complete, previous = current == token.IDENT, current
	}
	if block < 0 {
		return s.at
	}
	return block
}

// endsNumber reports whether the dot that is next follows a number, as in
// "1.", and not a name, as in "v1.".
func (s *scanner) endsNumber() bool {
	start := s.at
	for start > 0 && inWord(s.src[start-1]) {
		start--
	}
	return '0' <= s.src[start] && s.src[start] <= '9'
}
