package outline

import (
	"bytes"
	"go/token"
	"regexp"
)

// A Header is what precedes the declarations of a file.
type Header struct {
	Generated   bool
	Constrained bool   // it may have a build constraint
	Package     string // empty if the file does not start as Go does
	Imports     []Import
}

// An Import is one import of a file.
type Import struct {
	Name string // empty unless the file gives one
	Path string
}

// generatedMarker is the line that "go help generate" defines.
var generatedMarker = regexp.MustCompile(`^// Code generated .* DO NOT EDIT\.\r?$`)

// ScanHeader reads the start of a file.
func ScanHeader(src []byte) (h Header) {
	s := scanner{src: bytes.TrimPrefix(src, []byte("\uFEFF"))}
	for {
		s.at = len(s.src) - len(bytes.TrimLeft(s.src[s.at:], " \t\r\n"))
		start := s.at
		if !s.skipComment() {
			break
		}
		h.Constrained = h.Constrained || bytes.Contains(s.src[start:s.at], []byte("build"))
		h.Generated = h.Generated || marksGenerated(s.src[start:s.at])
	}
	if s.word() != token.PACKAGE.String() {
		return Header{}
	}
	h.Package = s.word()
	for s.skipToStatement() && s.word() == token.IMPORT.String() {
		s.skipSpace()
		if s.peek() != '(' {
			h.Imports = append(h.Imports, s.importSpec())
			continue
		}
		s.at++
		for s.skipToStatement() && s.peek() != ')' && !s.broken {
			h.Imports = append(h.Imports, s.importSpec())
		}
		s.at = min(s.at+1, len(s.src))
	}
	if s.broken {
		h.Package = ""
	}
	return h
}

func marksGenerated(comment []byte) bool {
	if !bytes.Contains(comment, []byte("// Code generated ")) {
		return false
	}
	for line := range bytes.SplitSeq(comment, []byte("\n")) {
		if generatedMarker.Match(line) {
			return true
		}
	}
	return false
}

func (s *scanner) importSpec() Import {
	name := s.word()
	if name == "" && s.peek() == '.' {
		name = "."
		s.at++
	}
	s.skipBlanks()
	if !quotes[s.peek()] {
		s.broken = true
		return Import{}
	}
	start := s.at
	s.skipLiteral()
	return Import{name, string(bytes.Trim(s.src[start:s.at], "\"`"))}
}
