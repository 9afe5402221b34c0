package timing

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
)

// A unit is one declaration, with what the rules have worked out about it.
type unit struct {
	*typed.Code
	*scope

	// Each of these is nil until it is first needed.
	timerHolders   *holders
	endlessHolders *holders
	timeoutHolders *holders
	lastingHolders *holders
	alarmHolders   *holders
	contextVars    []*types.Var
	endings        []ending
	assigned       map[*types.Var][]assignment
	referring      map[string][]inspector.Cursor
	loops          map[inspector.Cursor]*loopFacts
}

// open parses a declaration. It returns nil if that is not Go.
func (s *scope) open(d *typed.Decl) *unit {
	if s.units[d] == nil {
		code := s.program.Open(d)
		if code == nil {
			return nil
		}
		s.units[d] = &unit{Code: code, scope: s}
	}
	return s.units[d]
}

// An assignment gives a variable a value.
type assignment struct {
	// value is nil if the source does not show it. For one of several results,
	// it is the call.
	value ast.Expr
	end   token.Pos
	// block is the statement that holds the assignment. Within it, all that
	// follows the assignment runs after it.
	block ast.Node
}

func (u *unit) assignments(v *types.Var) []assignment {
	if found, ok := u.assigned[v]; ok {
		return found
	}
	var found []assignment
	for _, use := range u.Uses(v) {
		if a, ok := assignmentAt(use); ok {
			found = append(found, a)
		}
	}
	if u.assigned == nil {
		u.assigned = map[*types.Var][]assignment{}
	}
	u.assigned[v] = found
	return found
}

// assignmentAt reports whether a use of a variable may give it a value.
func assignmentAt(use inspector.Cursor) (assignment, bool) {
	kind, i := use.ParentEdge()
	parent := use.Parent()
	a := assignment{end: parent.Node().End(), block: parent.Parent().Node()}
	switch n := parent.Node().(type) {
	case *ast.AssignStmt:
		if kind != edge.AssignStmt_Lhs {
			return a, false
		}
		a.value = n.Rhs[min(i, len(n.Rhs)-1)]
	case *ast.ValueSpec:
		if kind != edge.ValueSpec_Names || n.Values == nil {
			return a, false
		}
		a.value = n.Values[min(i, len(n.Values)-1)]
	case *ast.UnaryExpr:
		return a, n.Op == token.AND
	default:
		return a, kind == edge.Field_Names || kind == edge.RangeStmt_Key || kind == edge.RangeStmt_Value
	}
	return a, true
}

// origins returns the expressions whose value e may have, looking through local
// variables. A variable stands for itself where its value is not shown, as for
// a parameter. A nil is left out.
func (u *unit) origins(e ast.Expr) []ast.Expr {
	return u.appendOrigins(nil, e, map[ast.Expr]bool{})
}

// maxOrigins bounds the values of one variable that are told apart.
const maxOrigins = 64

func (u *unit) appendOrigins(found []ast.Expr, e ast.Expr, seen map[ast.Expr]bool) []ast.Expr {
	e = ast.Unparen(e)
	if seen[e] {
		return found
	}
	seen[e] = true
	v := u.Local(e)
	if v == nil {
		if id, ok := e.(*ast.Ident); ok && id.Name == "nil" {
			return found
		}
		return append(found, e)
	}
	assignments := reaching(u.assignments(v), e.Pos())
	if len(assignments) > maxOrigins {
		return append(found, e)
	}
	for _, a := range assignments {
		if a.value == nil {
			found = append(found, e)
		} else {
			found = u.appendOrigins(found, a.value, seen)
		}
	}
	return found
}

// reaching returns the assignments whose value a variable may have at pos: the
// last one that surely ran, and those after it that may have.
func reaching(all []assignment, pos token.Pos) []assignment {
	next, _ := slices.BinarySearchFunc(all, pos, func(a assignment, pos token.Pos) int { return int(a.end - pos) })
	for i, a := range slices.Backward(all[:next]) {
		if next-i > maxOrigins {
			break
		}
		if a.value == nil || !contains(a.block, pos) {
			continue
		}
		// A later assignment in the same block cannot come round again before this one does.
		later := slices.IndexFunc(all[next:], func(b assignment) bool { return b.block == a.block })
		if later >= 0 {
			return all[i : next+later]
		}
		return all[i:]
	}
	return all
}

// always reports whether e has a value, and test holds for each that it may have.
func (u *unit) always(e ast.Expr, test func(origin ast.Expr) bool) bool {
	return every(u.origins(e), test)
}

// every reports whether there are items, and test holds for each.
func every[T any](items []T, test func(T) bool) bool {
	return len(items) > 0 && !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// callee returns what e calls, if it is a call.
func (u *unit) callee(e ast.Expr) typed.Symbol {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		return u.Symbol(call.Fun)
	}
	return typed.Symbol{}
}

// function opens the declaration of a function that has a body, or returns nil.
func (u *unit) function(symbol typed.Symbol) *unit {
	if d := symbol.Decl; d != nil && d.Body < d.End {
		return u.open(d)
	}
	return nil
}
