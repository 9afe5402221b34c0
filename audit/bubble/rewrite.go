package bubble

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/bridgectl/bridgectl/audit"
)

// An edit replaces a range of a file.
type edit struct {
	start, end token.Pos
	text       string
}

func insertion(at token.Pos, text string) edit { return edit{at, at, text} }

// rewrite returns the files with some tests converted. Those of a trial also report what the tests do.
func (s *source) rewrite(tests []*candidate, before run, isTrial bool) (map[string][]byte, error) {
	var all []edit
	buffers := map[token.Pos]int{}
	for _, c := range tests {
		fn := s.tests[c.Name]
		bodies := fn.bodies(c.Name, before)
		if bodies == nil || c.recipe.whole { // with none, the wait is spread over many
			bodies = fn.bodies(c.Name, run{})
		}
		var closings []edit
		for _, b := range bodies {
			opening, closing := s.wrap(fn, b)
			all, closings = append(all, opening...), append(closings, closing)
		}
		cures := s.cures(fn, bodies, c.recipe)
		if isTrial {
			cures = append(s.watch(fn, bodies), cures...)
		}
		for _, e := range cures {
			if !slices.Contains(all, e) { // tests may share a helper
				all = append(all, e)
			}
		}
		all = append(all, closings...)
		for at, size := range c.recipe.buffers {
			buffers[at] = max(buffers[at], size)
		}
	}
	for at, size := range buffers {
		all = append(all, insertion(at, fmt.Sprint(", ", size)))
	}
	edits := map[*ast.File][]edit{}
	for _, e := range all {
		file := s.files[s.fset.File(e.start)]
		edits[file] = append(edits[file], e)
	}
	files := map[string][]byte{}
	s.tried = map[string]*audit.Rewrite{}
	for file, all := range edits {
		path := s.fset.File(file.FileStart).Name()
		text, err := s.apply(file, all)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		files[path] = text
		s.tried[path] = &audit.Rewrite{Old: unindented(s.texts[path]), New: unindented(text)}
		if isTrial {
			files[filepath.Join(filepath.Dir(path), "bridgectl_"+file.Name.Name+"_trial_test.go")] = []byte(strings.Replace(watchFile, "PACKAGE", file.Name.Name, 1))
		}
	}
	return files, nil
}

func unindented(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\t"), nil) }

func (s *source) text(n ast.Node) string { return s.between(n.Pos(), n.End()) }

func (s *source) between(from, to token.Pos) string {
	lines := s.fset.File(from)
	return string(s.texts[lines.Name()][lines.Offset(from):lines.Offset(to)])
}

// lineEnd returns the end of the line on which a position is, unless that is past limit.
func (s *source) lineEnd(pos, limit token.Pos) token.Pos {
	lines := s.fset.File(pos)
	rest, _, _ := bytes.Cut(s.texts[lines.Name()][lines.Offset(pos):], []byte("\n"))
	if end := pos + token.Pos(len(rest)); end < limit && (len(bytes.TrimSpace(rest)) == 0 || bytes.HasPrefix(bytes.TrimSpace(rest), []byte("//"))) {
		return end
	}
	return pos
}

// param returns the name of a body's *testing.T, or "" if it has none to use.
func (b body) param() string {
	if names := b.signature.Params.List[0].Names; len(names) > 0 && names[0].Name != "_" {
		return names[0].Name
	}
	return ""
}

func (fn *testFunc) isParallel(stmt ast.Stmt) bool { return fn.calls(stmt, "(*testing.T).Parallel") }

// outside returns how many of a body's first statements stay outside its bubble: those that
// may call Parallel or skip the test, and a deferred call that is given only the test, as a
// check for leaked goroutines is.
func (fn *testFunc) outside(b body) int {
	return max(0, slices.IndexFunc(b.block.List, func(stmt ast.Stmt) bool {
		switch stmt := stmt.(type) {
		case *ast.DeferStmt:
			return len(stmt.Call.Args) != 1 || types.ExprString(stmt.Call.Args[0]) != b.param()
		case *ast.IfStmt, *ast.ExprStmt:
			return !fn.isGuard(stmt)
		}
		return true
	}))
}

// isGuard reports whether a statement calls Parallel or skips the test, itself or in a helper that is given only the test.
func (fn *testFunc) isGuard(stmt ast.Node) bool {
	for n := range ast.Preorder(stmt) {
		call, ok := n.(*ast.CallExpr)
		if !ok {
			continue
		}
		callee, ok := typeutil.Callee(fn.info, call).(*types.Func)
		if !ok {
			continue
		}
		if callee.Pkg() != nil && callee.Pkg().Path() == "testing" && slices.Contains([]string{"Parallel", "Skip", "Skipf", "SkipNow"}, callee.Name()) {
			return true
		}
		if helper := fn.others[callee.Pos()]; helper != nil && len(call.Args) == 1 && callee.Signature().Results().Len() == 0 {
			alone := &testFunc{FuncDecl: helper.FuncDecl, info: helper.info}
			return alone.isGuard(helper.Body)
		}
	}
	return false
}

// wrap puts a body in a bubble. A call of Parallel, which a bubble does not allow, goes before it.
func (s *source) wrap(fn *testFunc, b body) (opening []edit, closing edit) {
	if b.value != nil {
		t := s.text(fn.Type.Params.List[0].Type)
		return []edit{insertion(b.value.Pos(), "func(t "+t+") {\nsynctest.Test(t, ")}, insertion(b.value.End(), ")\n}")
	}
	param, t := b.signature.Params.List[0], cmp.Or(b.param(), "t")
	if b.param() == "" {
		opening = append(opening, edit{param.Pos(), param.Type.Pos(), "t "})
	}
	head := fmt.Sprintf("\nsynctest.Test(%s, func(%s %s) {", t, t, s.text(param.Type))
	start := s.lineEnd(b.block.Lbrace+1, b.block.Rbrace)
	outside := fn.outside(b)
	if outside > 0 {
		start = s.lineEnd(b.block.List[outside-1].End(), b.block.Rbrace)
	}
	if i := slices.IndexFunc(b.block.List, fn.isParallel); i >= outside {
		parallel := b.block.List[i]
		from, to := s.withComment(fn, parallel), s.lineEnd(parallel.End(), b.block.Rbrace)
		head = "\n" + s.between(from, to) + head
		opening = append(opening, edit{from, min(to+1, b.block.Rbrace), ""})
	}
	// A blank line after those belongs before the bubble.
	if lines := s.fset.File(start); bytes.HasPrefix(s.texts[lines.Name()][lines.Offset(start):], []byte("\n\n")) && start > b.block.Lbrace+1 {
		start++
	}
	if s.fset.PositionFor(b.block.Lbrace, false).Line == s.fset.PositionFor(b.block.Rbrace, false).Line {
		return append(opening, insertion(start, head+"\n")), insertion(b.block.Rbrace, "\n})\n")
	}
	return append(opening, insertion(start, head)), insertion(b.block.Rbrace, "})\n")
}

// apply makes the edits, brings the imports up to date, and formats the result.
func (s *source) apply(file *ast.File, edits []edit) ([]byte, error) {
	lines := s.fset.File(file.FileStart)
	old := s.texts[lines.Name()]
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })
	var text []byte
	done := 0
	for _, e := range edits {
		text = append(append(text, old[done:max(done, lines.Offset(e.start))]...), e.text...)
		done = max(done, lines.Offset(e.end))
	}
	text = append(text, old[done:]...)

	fset := token.NewFileSet()
	changed, err := parser.ParseFile(fset, lines.Name(), text, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	for _, path := range []string{"testing/synctest", "time"} {
		if slices.ContainsFunc(edits, func(e edit) bool { return strings.Contains(e.text, filepath.Base(path)+".") }) {
			astutil.AddImport(fset, changed, path)
		}
	}
	for _, path := range []string{"context", "runtime", "time"} {
		if !astutil.UsesImport(changed, path) {
			astutil.DeleteImport(fset, changed, path)
		}
	}
	var out bytes.Buffer
	if bytes.HasPrefix(old, []byte("\uFEFF")) {
		out.WriteRune('\uFEFF')
	}
	if err := format.Node(&out, fset, changed); err != nil {
		return nil, err
	}
	if bytes.Contains(old, []byte("\r\n")) {
		return bytes.ReplaceAll(out.Bytes(), []byte("\n"), []byte("\r\n")), nil
	}
	return out.Bytes(), nil
}
