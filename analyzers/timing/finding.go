package timing

import (
	"bytes"
	"go/ast"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/analyzers/allowlist"
	"github.com/bridgectl/bridgectl/analyzers/timing/internal/source"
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

	// Entry is the allowlist entry that matches the line, if any. It may still
	// not allow the finding, for want of a justification.
	Entry   *allowlist.Entry
	Allowed bool
}

// Help is one line on what to do about the finding.
func (f *Finding) Help() string { return string(f.Class) + ": " + f.Class.Remedy() }

// finding is what a rule reports.
type finding struct {
	at      ast.Expr // what the caret marks
	subject ast.Expr // the whole expression, which gets only one finding
	sleeps  ast.Expr
	class   Class
	call    string
	message string
}

// locate fills in where a finding is, and the code that an entry must match.
func (f *Finding) locate(file *source.File, at, subject ast.Expr) {
	pos := file.Position(at.Pos())
	start := pos.Offset - (pos.Column - 1)
	line, _, _ := bytes.Cut(file.Src[start:], []byte("\n"))
	lineEnd := start + len(line)

	f.Line, f.Column, f.Offset = pos.Line, pos.Column, pos.Offset
	f.Text = strings.TrimSuffix(string(line), "\r")
	f.Width = min(file.Offset(at.End()), start+len(f.Text)) - pos.Offset

	if !allowlist.StartsToken(f.Text, pos.Column-1) {
		start = pos.Offset
	}
	f.Code = allowlist.Flatten(string(file.Src[start:lineEnd]))
	if end := codeEnd(file, subject); end > lineEnd {
		if whole := allowlist.Flatten(string(file.Src[start:end])); whole != f.Code {
			f.Code, f.FirstLine = whole, f.Code
		}
	}
}

// codeEnd is where e ends, or the body of its first function literal begins.
func codeEnd(file *source.File, e ast.Expr) int {
	for n := range ast.Preorder(e) {
		if literal, ok := n.(*ast.FuncLit); ok {
			return file.Offset(literal.Body.Lbrace) + 1
		}
	}
	return file.Offset(e.End())
}

// sitesOf returns the lines of findings that are in source order. A line with
// several findings has the longest code among them.
func sitesOf(findings []Finding) (sites []allowlist.Site) {
	for _, f := range findings {
		switch last := len(sites) - 1; {
		case last < 0 || sites[last].Line != f.Line:
			sites = append(sites, f.Site)
		case len(f.Code) > len(sites[last].Code):
			sites[last] = f.Site
		}
	}
	return sites
}
