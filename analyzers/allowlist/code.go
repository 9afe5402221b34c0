package allowlist

import (
	"go/scanner"
	"go/token"
	"iter"
	"strconv"
	"strings"
)

// A word is one Go token of a piece of code.
type word struct {
	tok        token.Token
	text       string
	start, end int
}

// words yields the tokens of code, which need not be valid Go. Semicolons
// that only a line end implies are left out.
func words(code string) iter.Seq[word] {
	return func(yield func(word) bool) {
		file := token.NewFileSet().AddFile("", -1, len(code))
		var s scanner.Scanner
		s.Init(file, []byte(code), nil, scanner.ScanComments)
		for {
			pos, tok, text := s.Scan()
			switch {
			case tok == token.EOF:
				return
			case tok == token.SEMICOLON && text == "\n":
				continue
			case text == "":
				text = tok.String()
			}
			start := file.Offset(pos)
			if !yield(word{tok, onOneLine(tok, text), start, start + len(text)}) {
				return
			}
		}
	}
}

// onOneLine respells a raw string that goes past the end of its line.
func onOneLine(tok token.Token, text string) string {
	if tok != token.STRING || text[0] != '`' {
		return text
	}
	body, closed := strings.CutSuffix(text[1:], "`")
	switch {
	case !closed:
		return "``"
	case strings.Contains(body, "\n"):
		return strconv.Quote(body)
	}
	return text
}

// cutComment splits a line before its // comment.
func cutComment(line string) (code, comment string) {
	if strings.Contains(line, "//") {
		for w := range words(line) {
			if w.tok == token.COMMENT && strings.HasPrefix(w.text, "//") {
				return line[:w.start], line[w.start:]
			}
		}
	}
	return line, ""
}

// significant returns the tokens of code that say what it does: no comments,
// and no comma that only ends a list.
func significant(code string) []word {
	kept := make([]word, 0, 16)
	for w := range words(code) {
		if w.tok == token.COMMENT {
			continue
		}
		if n := len(kept); n > 0 && kept[n-1].tok == token.COMMA && closes(w.tok) {
			kept = kept[:n-1]
		}
		kept = append(kept, w)
	}
	return kept
}

func closes(tok token.Token) bool {
	return tok == token.RPAREN || tok == token.RBRACK || tok == token.RBRACE
}

// Key returns a string that is equal for two pieces of code exactly when they
// differ in nothing but spacing and comments.
func Key(code string) string {
	var b strings.Builder
	b.Grow(2 * len(code))
	for _, w := range significant(code) {
		b.WriteString(w.text)
		b.WriteByte('\n')
	}
	return b.String()
}

// Flatten writes code on one line, without comments, as an entry holds it.
func Flatten(code string) string {
	var (
		b    strings.Builder
		prev word
	)
	for i, w := range significant(code) {
		if i > 0 && prev.end < w.start && prev.tok != token.LPAREN && w.tok != token.RPAREN {
			b.WriteByte(' ')
		}
		b.WriteString(w.text)
		prev = w
	}
	return b.String()
}

// StartsToken reports whether a token starts at offset when line is read on
// its own. None does if the line begins inside a comment or a raw string.
func StartsToken(line string, offset int) bool {
	for w := range words(line) {
		if w.start >= offset {
			return w.start == offset
		}
	}
	return false
}
