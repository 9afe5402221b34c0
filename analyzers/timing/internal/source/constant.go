package source

import (
	"go/ast"
	"go/constant"
	"go/token"
	"time"
)

// A Constant is the value of a numeric constant expression. Its zero value
// says that the expression is not known to be constant.
type Constant struct{ value constant.Value }

// Valid reports whether the expression is constant.
func (c Constant) Valid() bool { return c.value != nil }

// Duration returns the value if the source shows it: builds may differ on it.
func (c Constant) Duration() (time.Duration, bool) {
	if !c.Valid() || constant.ToInt(c.value).Kind() != constant.Int {
		return 0, false
	}
	n, exact := constant.Int64Val(constant.ToInt(c.value))
	return time.Duration(n), exact
}

var (
	unknown = Constant{constant.MakeUnknown()}
	units   = map[string]time.Duration{
		"Nanosecond": time.Nanosecond, "Microsecond": time.Microsecond, "Millisecond": time.Millisecond,
		"Second": time.Second, "Minute": time.Minute, "Hour": time.Hour,
	}
)

// Constant evaluates e from literals, time's units and the package's constants.
func (e Expr) Constant() Constant {
	if unit, ok := units[e.Name()]; ok && e.Imports("time", e.Name()) {
		return Constant{constant.MakeInt64(int64(unit))}
	}
	switch n := e.Node.(type) {
	case *ast.BasicLit:
		if n.Kind == token.INT || n.Kind == token.FLOAT {
			return Constant{constant.MakeFromLiteral(n.Value, n.Kind, 0)}
		}
	case *ast.Ident:
		return e.namedConstant()
	case *ast.UnaryExpr:
		return apply(Constant{constant.MakeInt64(0)}, n.Op, e.Sub(n.X).Constant())
	case *ast.BinaryExpr:
		if x := e.Sub(n.X).Constant(); x.Valid() {
			return apply(x, n.Op, e.Sub(n.Y).Constant())
		}
	case *ast.CallExpr:
		if len(n.Args) == 1 && e.Callee().Imports("time", "Duration") {
			c := e.Sub(n.Args[0]).Constant()
			if c.Valid() {
				c.value = constant.ToInt(c.value)
			}
			return c
		}
	}
	return Constant{}
}

func (e Expr) namedConstant() Constant {
	if e.Name() == "iota" {
		return unknown
	}
	switch decls := ofKind(token.CONST, e.decls()); {
	case len(decls) > 1:
		return unknown
	case len(decls) == 1 && decls[0].value.expr != nil:
		return guarded(decls[0], decls[0].file.Expr(decls[0].value.expr).Constant)
	}
	return Constant{}
}

// maxShift is more than any duration needs.
const maxShift = 64

func apply(x Constant, op token.Token, y Constant) Constant {
	if !y.Valid() {
		return Constant{}
	}
	integers := x.value.Kind() == constant.Int && y.value.Kind() == constant.Int
	switch {
	case op == token.ADD, op == token.SUB, op == token.MUL:
	case op == token.QUO && constant.Sign(y.value) != 0:
		if integers {
			op = token.QUO_ASSIGN // go/constant's name for integer division
		}
	case (op == token.SHL || op == token.SHR) && integers:
		if n, ok := constant.Uint64Val(y.value); ok && n <= maxShift {
			return Constant{constant.Shift(x.value, op, uint(n))}
		}
		return unknown
	default:
		return unknown
	}
	return Constant{constant.BinaryOp(x.value, op, y.value)}
}
