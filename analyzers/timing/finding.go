package timing

import (
	"bytes"
	"go/ast"
	"go/token"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/analyzers/allowlist"
	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
)

// A Finding is one expression that breaks a rule.
type Finding struct {
	Rule    *Rule
	Class   Class
	Call    string // what waits, such as "time.Sleep" or "t.C"
	Message string

	allowlist.Site        // the line and its code, as an entry would hold them
	Text           string // the line as it is saved
	Column, Width  int    // in bytes, within Text; the first column is 1
	Offset         int    // in bytes, within the file

	// Sleeps is the length of a test's sleep, if [Checker.Measure] is set and
	// the source shows it.
	Sleeps time.Duration

	// AlsoBreaks holds the rules that would report the expression if Rule did not,
	// when [Checker.Overlaps] is set. A raw time.Sleep is also uncancellable.
	AlsoBreaks []*Rule

	// Entry is the allowlist entry that matches the line, if any. It may still
	// not allow the finding, for want of a justification.
	Entry   *allowlist.Entry
	Allowed bool
}

// Help is one line on what to do about the finding.
func (f *Finding) Help() string { return string(f.Class) + ": " + f.Class.Remedy() }

// A line is one line of a file. It is worked out once for all the findings on it.
type line struct {
	file        *typed.File
	start, end  int
	text        string
	code        string // as an entry holds it
	mayContinue bool   // a comment or a raw string from above may end in it
}

func (u *unit) lineAt(offset int) line {
	if l := u.lastLine; l.file == u.File && l.start <= offset && offset < l.end {
		return l
	}
	src := u.FileText()
	start := bytes.LastIndexByte(src[:offset], '\n') + 1
	text, _, _ := bytes.Cut(src[start:], []byte("\n"))
	u.lastLine = line{
		file: u.File, start: start, end: start + len(text),
		text:        strings.TrimSuffix(string(text), "\r"),
		code:        allowlist.Flatten(string(text)),
		mayContinue: bytes.Contains(text, []byte("`")) || bytes.Contains(text, []byte("*/")),
	}
	return u.lastLine
}

// locate fills in where a finding is, other than its line, and the code that an
// entry must match.
func (f *Finding) locate(u *unit, at ast.Expr, subject ast.Node) {
	code, src := u.Code, u.FileText()
	f.Offset = code.Offset(at.Pos())
	l := u.lineAt(f.Offset)
	start := l.start

	f.Column = f.Offset - start + 1
	f.Text = l.text
	f.Width = min(code.Offset(at.End()), start+len(f.Text)) - f.Offset

	f.Code = l.code
	if l.mayContinue && !allowlist.StartsToken(f.Text, f.Column-1) {
		start = f.Offset
		f.Code = allowlist.Flatten(string(src[start:l.end]))
	}
	if sel, ok := subject.(*ast.SelectStmt); ok {
		f.Code, f.FirstLine, f.Select = casesCode(code, sel), f.Code, true
		return
	}
	if end := code.Offset(codeEnd(subject)); end > l.end {
		if whole := allowlist.Flatten(string(src[start:end])); whole != f.Code {
			f.Code, f.FirstLine = whole, f.Code
		}
	}
}

// codeEnd is where n ends, or the body of its first function literal begins.
func codeEnd(n ast.Node) token.Pos {
	for n := range ast.Preorder(n) {
		if literal, ok := n.(*ast.FuncLit); ok {
			return literal.Body.Lbrace + 1
		}
	}
	return n.End()
}

// casesCode writes a select without the bodies of its cases. An entry that
// holds it stops matching when a case comes or goes.
func casesCode(code *typed.Code, sel *ast.SelectStmt) string {
	text := "select {"
	for _, clause := range sel.Body.List {
		comm := clause.(*ast.CommClause).Comm
		text += " case " + allowlist.Flatten(string(code.FileText()[code.Offset(comm.Pos()):code.Offset(codeEnd(comm))])) + ":"
	}
	return text + " }"
}

// number gives findings that are in source order their lines.
func number(findings []Finding, src []byte) {
	line, counted := 1, 0
	for i := range findings {
		f := &findings[i]
		line += bytes.Count(src[counted:f.Offset], []byte("\n"))
		f.Line, counted = line, f.Offset
	}
}

// sitesOf returns what needs an entry among findings that are in source order,
// and for each finding the index of its site. A select is a site of its own.
// The other findings on a line share one, with the longest code among them.
func sitesOf(findings []Finding) (sites []allowlist.Site, siteOf []int) {
	byLine := map[int]int{}
	for _, f := range findings {
		i, shared := byLine[f.Line]
		switch {
		case f.Select || !shared:
			i = len(sites)
			sites = append(sites, f.Site)
		case len(f.Code) > len(sites[i].Code):
			sites[i] = f.Site
		}
		if !f.Select {
			byLine[f.Line] = i
		}
		siteOf = append(siteOf, i)
	}
	// An entry for a line that has a finding of its own does not excuse the select.
	for i := range sites {
		if _, claimed := byLine[sites[i].Line]; claimed && sites[i].Select {
			sites[i].FirstLine = ""
		}
	}
	return sites, siteOf
}
