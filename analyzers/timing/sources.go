package timing

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
)

// maxHops bounds how many functions and variables a value is followed through.
const maxHops = 3

// comesFrom is [unit.always] across declarations. Where test does not hold for
// a call or a package's variable, it may still for the values that those give.
func (u *unit) comesFrom(e ast.Expr, test func(*unit, ast.Expr) bool) bool {
	return u.comesWithin(e, maxHops, test)
}

func (u *unit) comesWithin(e ast.Expr, hops int, test func(*unit, ast.Expr) bool) bool {
	return u.always(e, func(origin ast.Expr) bool {
		if test(u, origin) {
			return true
		}
		if hops == 0 {
			return false
		}
		passes := func(source *unit, values []ast.Expr) bool {
			return every(values, func(value ast.Expr) bool { return source.comesWithin(value, hops-1, test) })
		}
		if call, ok := origin.(*ast.CallExpr); ok {
			return passes(u.resultsOf(call))
		}
		symbol := u.Symbol(origin)
		return passes(u.initialValue(symbol)) && !u.isReassigned(symbol)
	})
}

// resultsOf returns what a call of a function with one result may return, and
// the unit that this stands in. It returns nothing if the source does not show it all.
func (u *unit) resultsOf(call *ast.CallExpr) (source *unit, values []ast.Expr) {
	var function ast.Node
	if source = u.function(u.Symbol(call.Fun)); source != nil {
		function = source.Root.Node()
	} else if origins := u.origins(call.Fun); len(origins) == 1 {
		source = u
		function = origins[0]
	}
	switch function.(type) {
	case *ast.FuncDecl, *ast.FuncLit:
	default:
		return nil, nil
	}
	at, _ := source.Root.FindNode(function)
	for result := range at.Preorder((*ast.ReturnStmt)(nil)) {
		if functionOf(result) != function {
			continue
		}
		results := result.Node().(*ast.ReturnStmt).Results
		if len(results) != 1 {
			return nil, nil
		}
		values = append(values, results[0])
	}
	return source, values
}

// initialValue returns the value that a package's variable is declared with, if
// any, and the unit that it stands in.
func (u *unit) initialValue(symbol typed.Symbol) (source *unit, value []ast.Expr) {
	if symbol.Decl == nil || symbol.Decl.Keyword != token.VAR {
		return nil, nil
	}
	source = u.open(symbol.Decl)
	if source == nil {
		return nil, nil
	}
	spec := source.Root.Node().(*ast.GenDecl).Specs[0].(*ast.ValueSpec)
	i := slices.Index(symbol.Decl.Names, symbol.Name)
	if i < 0 || len(spec.Values) != len(spec.Names) {
		return nil, nil
	}
	return source, spec.Values[i : i+1]
}

// isReassigned reports whether any code may change a package's variable.
func (s *scope) isReassigned(symbol typed.Symbol) bool {
	question := variable{symbol.Decl, symbol.Name}
	if _, asked := s.reassigned[question]; !asked {
		s.reassigned[question] = s.findAssignment(symbol)
	}
	return s.reassigned[question]
}

// A variable is one of the names of a package-level declaration.
type variable struct {
	decl *typed.Decl
	name string
}

func (s *scope) findAssignment(symbol typed.Symbol) bool {
	for u, at := range s.mentions(symbol.Decl.File, symbol.Name, true) {
		unary, ok := at.Parent().Node().(*ast.UnaryExpr)
		changes := at.ParentEdgeKind() == edge.AssignStmt_Lhs || ok && unary.Op == token.AND
		if changes && u.Symbol(at.Node().(ast.Expr)).Decl == symbol.Decl {
			return true
		}
	}
	return false
}
