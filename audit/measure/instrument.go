package measure

import (
	"cmp"
	_ "embed" // for the probe
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/audit"
)

// probeSource is the package that instrumented files call, and probe its name.
//
//go:embed probe.go.txt
var probeSource []byte

const probe = "bridgectlmeasure"

// An editor gathers the changes to one file.
type editor struct {
	file  *ast.File
	src   []byte
	edits []edit
}

type edit struct {
	start, end int
	text       string
}

var testName = regexp.MustCompile(`^(Test|Example|Fuzz)`)

// instrument returns a file in which each sleep, by its number, is timed, and each test
// marks its goroutines, or nil if there is nothing to change. Lines keep their numbers.
func instrument(path string, src []byte, sleeps map[int]audit.Finding, probePath string) []byte {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, src, parser.SkipObjectResolution)
	if err != nil {
		return nil // go test says what is wrong with it
	}
	e := &editor{file: file, src: src}
	for _, d := range file.Decls {
		fn, ok := d.(*ast.FuncDecl)
		if ok && strings.HasSuffix(path, "_test.go") && fn.Recv == nil && fn.Body != nil && testName.MatchString(fn.Name.Name) && fn.Name.Name != "TestMain" {
			e.replaceByte(fn.Body.Lbrace, "{ defer %s.Enter()();", probe)
		}
	}
	root := inspector.New([]*ast.File{file}).Root()
	var loaded []byte
	for _, id := range slices.Sorted(maps.Keys(sleeps)) {
		f := sleeps[id]
		start := file.FileStart + token.Pos(f.Offset)
		at, ok := root.FindByPos(start, start+token.Pos(f.Width))
		if ok && e.timeWait(id, at, f.Call == "time.Sleep") {
			loaded = fmt.Appendf(loaded, "\nfunc init() { %s.Loaded(%d) }\n", probe, id)
		}
	}
	if len(e.edits) == 0 {
		return nil
	}
	// The directive has the compiler's errors name the user's file, and not its copy.
	end := file.Name.End()
	e.replace(end, end, "; import %q/*line %s*/", probePath, fset.Position(end))
	return append(e.apply(), loaded...)
}

// timeWait times the wait whose function or channel is at a node, and reports whether it found one.
func (e *editor) timeWait(id int, at inspector.Cursor, isTimeSleep bool) bool {
	if isTimeSleep {
		e.wrap(at.Node(), fmt.Sprintf("%s.Timed(%d, ", probe, id), ")")
		return true
	}
	var call inspector.Cursor
	for ; ; at = at.Parent() {
		switch parent := at.Parent(); at.ParentEdgeKind() {
		case edge.RangeStmt_X:
			e.timeRange(id, parent.Node().(*ast.RangeStmt))
			return true
		case edge.UnaryExpr_X:
			if parent.Node().(*ast.UnaryExpr).Op == token.ARROW {
				e.timeReceive(id, parent)
				return true
			}
		case edge.CallExpr_Fun:
			call = cmp.Or(call, parent)
		case edge.ParenExpr_X, edge.SelectorExpr_X:
		default:
			if call.Valid() {
				e.timeCall(id, call)
			}
			return call.Valid()
		}
	}
}

func (e *editor) timeCall(id int, call inspector.Cursor) {
	if call.ParentEdgeKind() == edge.ExprStmt_X { // this form suits a generic function too
		e.wrap(call.Node(), fmt.Sprintf("func() { defer %s.Begin(%d).End(); ", probe, id), " }()")
		return
	}
	e.wrap(call.Node().(*ast.CallExpr).Fun, fmt.Sprintf("%s.Timed(%d, ", probe, id), ")")
}

func (e *editor) timeReceive(id int, at inspector.Cursor) {
	receive := at.Node().(*ast.UnaryExpr)
	for at.ParentEdgeKind() == edge.ParenExpr_X {
		at = at.Parent()
	}
	user := at.Parent()
	if user.ParentEdgeKind() == edge.CommClause_Comm && at.ParentEdgeKind() != edge.SendStmt_Value {
		e.timeSelect(id, user.Parent().Parent().Parent().Node().(*ast.SelectStmt))
		return
	}
	function := "Receive"
	if takesOK(user.Node()) {
		function = "ReceiveOK"
	}
	e.replace(receive.OpPos, receive.OpPos+token.Pos(len("<-")), "%s.%s(%d, ", probe, function, id)
	e.replace(receive.End(), receive.End(), ")")
}

// takesOK reports whether a node assigns two values from one expression.
func takesOK(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return len(n.Lhs) > len(n.Rhs)
	case *ast.ValueSpec:
		return len(n.Names) > len(n.Values)
	}
	return false
}

// timeSelect times a select until one of its cases is chosen. The switch around it
// declares a variable, and still lets a break find its label.
func (e *editor) timeSelect(id int, sel *ast.SelectStmt) {
	e.replace(sel.Pos(), sel.Pos(), "switch bridgectlWait := %s.Begin(%d); { default: ", probe, id)
	for _, clause := range sel.Body.List {
		e.replaceByte(clause.(*ast.CommClause).Colon, ": bridgectlWait.End();")
	}
	e.replaceByte(sel.Body.Rbrace, "}}")
}

// timeRange times each receive of a loop over a channel, and not the loop's body.
func (e *editor) timeRange(id int, loop *ast.RangeStmt) {
	assign := "_ ="
	if loop.Key != nil {
		assign = string(e.src[e.offset(loop.Key.Pos()):e.offset(loop.Key.End())]) + loop.Tok.String()
	}
	e.replace(loop.For, loop.X.Pos(), "for bridgectlChannel := ")
	e.replaceByte(loop.Body.Lbrace, "; ; { bridgectlValue, bridgectlOK := %s.ReceiveOK(%d, bridgectlChannel); if !bridgectlOK { break }; %s bridgectlValue; {", probe, id, assign)
	e.replaceByte(loop.Body.Rbrace, "}}")
}

func (e *editor) offset(pos token.Pos) int { return int(pos - e.file.FileStart) }

func (e *editor) replace(start, end token.Pos, format string, args ...any) {
	e.edits = append(e.edits, edit{e.offset(start), e.offset(end), fmt.Sprintf(format, args...)})
}

func (e *editor) replaceByte(at token.Pos, format string, args ...any) {
	e.replace(at, at+1, format, args...)
}

func (e *editor) wrap(n ast.Node, before, after string) {
	e.replace(n.Pos(), n.Pos(), "%s", before)
	e.replace(n.End(), n.End(), "%s", after)
}

func (e *editor) apply() (text []byte) {
	slices.SortStableFunc(e.edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	done := 0
	for _, change := range e.edits {
		text = append(text, e.src[done:max(done, change.start)]...)
		text = append(text, change.text...)
		done = max(done, change.end)
	}
	return append(text, e.src[done:]...)
}
