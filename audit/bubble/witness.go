package bubble

import (
	"cmp"
	_ "embed"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
)

// A test can pass on fake time because it no longer checks anything. A trial therefore
// reports what the test measures, whether it skips, and what runs outside its bubbles.

//go:embed watch.go.txt
var watchFile string

// watch returns the edits that make a trial report on a test.
func (s *source) watch(test *testFunc, bodies []body) (edits []edit) {
	// The comment keeps the ends of two expressions from being taken for one edit.
	around := func(e ast.Expr, function string, site token.Pos) {
		edits = append(edits, insertion(e.Pos(), fmt.Sprintf("%s(%d, ", function, site)), insertion(e.End(), fmt.Sprintf("/*%d*/)", e.Pos())))
	}
	for _, b := range bodies {
		switch {
		case b.value != nil:
			around(b.value, "bridgectlSubtest", b.value.Pos())
		case len(b.block.List) > 0:
			first := b.block.List[test.outside(b)]
			edits = append(edits, insertion(s.withComment(test, first), fmt.Sprintf("defer bridgectlBubble(%d, %s)()\n", first.Pos(), cmp.Or(b.param(), "t"))))
		}
	}
	for _, fn := range s.withHelpers(test) {
		for n := range ast.Preorder(fn.Body) {
			switch n := n.(type) {
			case *ast.BinaryExpr:
				if operand := fn.boundedDuration(n); operand != nil {
					around(operand, "bridgectlMeasured", n.Pos())
				}
			case *ast.CallExpr:
				switch {
				case fn.measures(n):
					around(n, "bridgectlMeasured", n.Pos())
				case !fn.calls(n, "time.Now") && !fn.calls(n, "time.Until"):
				case fn.checksDeadline(n):
					around(n, "bridgectlNow", n.Pos())
				default:
					around(n, "bridgectlNow", token.NoPos)
				}
			}
		}
	}
	return edits
}

func (fn *testFunc) measures(n ast.Node) bool {
	return fn.calls(n, "time.Since") || fn.calls(n, "(time.Time).Sub")
}

// boundedDuration returns the duration that a comparison holds to a constant other than zero, or nil.
func (fn *testFunc) boundedDuration(e *ast.BinaryExpr) ast.Expr {
	operand, bound := e.X, fn.info.Types[e.Y].Value
	if bound == nil {
		operand, bound = e.Y, fn.info.Types[e.X].Value
	}
	isOrdered := slices.Contains([]token.Token{token.LSS, token.LEQ, token.GTR, token.GEQ}, e.Op)
	if !isOrdered || bound == nil || fmt.Sprint(fn.info.TypeOf(operand)) != "time.Duration" || fn.measures(operand) || constant.Sign(bound) == 0 {
		return nil
	}
	return operand
}

// checksDeadline reports whether a reading of the clock is compared in the condition of an if.
// In a loop, such a condition guards against a hang, and measures nothing.
func (fn *testFunc) checksDeadline(reading ast.Expr) (compared bool) {
	path, _ := astutil.PathEnclosingInterval(fn.file, reading.Pos(), reading.End())
	for _, n := range path {
		switch n := n.(type) {
		case *ast.ForStmt:
			return false
		case *ast.IfStmt:
			compared = compared || n.Cond.Pos() <= reading.Pos() && reading.Pos() < n.Cond.End()
		}
	}
	return compared
}

var (
	sighting   = regexp.MustCompile(`bridgectl-saw (\d+) (\w+)`)
	goroutines = regexp.MustCompile(`bridgectl-goroutines (".*")`)
)

// emptiness returns why the pass of a trial shows less than it does on real time, or nil.
func (s *suite) emptiness(output string) *failure {
	var sites []string
	saw := map[[2]string]bool{}
	for _, m := range sighting.FindAllStringSubmatch(output, -1) {
		if !slices.Contains(sites, m[1]) {
			sites = append(sites, m[1])
		}
		saw[[2]string{m[1], m[2]}] = true
	}
	for _, site := range sites {
		pos, _ := strconv.Atoi(site) // the pattern admits nothing else
		f := &failure{place: s.source.placeAt(token.Pos(pos))}
		switch {
		case saw[[2]string{site, "skip"}]:
			f.reason = "it skips itself inside its bubble, which would be reported as a pass"
		case saw[[2]string{site, "years"}]:
			f.reason = "it compares fake time with a real time, such as a file's"
		case !saw[[2]string{site, "time"}]:
			f.reason = "it measures how long real work takes, which is always zero on fake time"
		default:
			continue
		}
		return f
	}
	return s.outsider(output)
}

// outsider finds a goroutine of the module that ran outside a bubble when that began.
func (s *suite) outsider(output string) *failure {
	for _, quoted := range goroutines.FindAllStringSubmatch(output, -1) {
		dump, _ := strconv.Unquote(quoted[1]) // one that other output has broken into shows nothing
		for _, m := range goroutine.FindAllStringSubmatch(dump, -1) {
			stack, creator, _ := strings.Cut(m[2], "created by ")
			isTest := creator == "" || strings.HasPrefix(creator, "testing.")
			if isTest || strings.Contains(m[1], "synctest bubble") || !strings.Contains(stack, s.Module.Dir+"/") {
				continue
			}
			f := failure{kind: stray, reason: "a goroutine that starts here runs outside the bubble, so a sleep would no longer give it time"}
			return new(s.at(f, creator+stack))
		}
	}
	return nil
}
