package timing

import (
	"go/ast"
	"go/token"
	"maps"
	"slices"
)

type nameSet map[string]bool

func namesOf(names ...string) nameSet {
	set := nameSet{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

func (s nameSet) has(name string) bool { return s[name] }

func (s nameSet) sorted() []string { return slices.Sorted(maps.Keys(s)) }

// holders are the names that may stand for, contain or return some kind of value.
// They go by spelling and err towards too many, since all they do is spare the
// type check of code that has none of them.
type holders struct {
	values nameSet
	// types is nil unless the values are timer channels.
	types nameSet
	// instants are the names of time.Time, its aliases included.
	instants nameSet
	// outer holds the names from outside a declaration, if these are its own.
	outer *holders
	// direct says that a call does not pass on what its arguments hold.
	direct bool
}

// within returns h with the names that a declaration adds to it.
func (h holders) within(decl ast.Node) *holders {
	inner := &holders{values: nameSet{}, instants: h.instants, outer: &h, direct: h.direct}
	if h.types != nil {
		inner.types = nameSet{}
	}
	inner.grow(decl)
	return inner
}

func (h holders) hasValue(name string) bool {
	return h.values[name] || h.outer != nil && h.outer.hasValue(name)
}

func (h holders) hasType(name string) bool {
	return h.types[name] || h.outer != nil && h.outer.hasType(name)
}

// grow adds the names to which the code below n gives such a type or value.
// It returns those that are new.
func (h holders) grow(n ast.Node) (added []string) {
	bind := func(set nameSet, holds bool, names ...ast.Expr) {
		for _, e := range names {
			if name := headName(e); holds && name != "" && name != "_" && !set[name] {
				set[name] = true
				added = append(added, name)
			}
		}
	}
	// One name may hold another that is bound further down.
	for before := -1; before < len(added); {
		before = len(added)
		ast.Inspect(n, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				bind(h.values, h.inType(n.Type), n.Name)
				return n.Body != nil // the parameters of a mere signature are nobody's names
			case *ast.FuncType:
				for _, p := range fieldsOf(n.TypeParams) {
					bind(h.types, h.inType(p.Type), expressions(p.Names)...)
				}
			case *ast.TypeSpec:
				bind(h.types, h.inType(n.Type), n.Name)
			case *ast.Field:
				bind(h.values, h.inType(n.Type), expressions(n.Names)...)
				_, isFunc := n.Type.(*ast.FuncType)
				return !isFunc
			case *ast.ValueSpec:
				bind(h.values, h.inType(n.Type) || slices.ContainsFunc(n.Values, h.inValue), expressions(n.Names)...)
			case *ast.AssignStmt:
				bind(h.values, slices.ContainsFunc(n.Rhs, h.inValue), n.Lhs...)
			case *ast.RangeStmt:
				bind(h.values, h.inValue(n.X), n.Key, n.Value)
			case *ast.TypeSwitchStmt:
				if assign, ok := n.Assign.(*ast.AssignStmt); ok {
					bind(h.values, slices.ContainsFunc(n.Body.List, h.inCaseTypes), assign.Lhs...)
				}
			}
			return true
		})
	}
	return added
}

func (h holders) inCaseTypes(clause ast.Stmt) bool {
	return slices.ContainsFunc(clause.(*ast.CaseClause).List, h.inType)
}

// inType reports whether a type may be or give such a value.
func (h holders) inType(t ast.Expr) bool { return h.types != nil && h.mentioned(t, false) }

// inValue reports whether an expression may be or give such a value.
func (h holders) inValue(e ast.Expr) bool { return h.mentioned(e, true) }

// mentioned passes over what cannot hand its type on: parameters, members,
// function bodies and the operands of a comparison.
func (h holders) mentioned(e ast.Expr, asValue bool) (found bool) {
	if e == nil {
		return false
	}
	ast.Inspect(e, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			found = found || asValue && h.hasValue(n.Name) || h.hasType(n.Name)
		case *ast.ChanType:
			found = found || n.Dir == ast.RECV && h.instants[headName(n.Value)]
		case *ast.FuncType:
			found = found || slices.ContainsFunc(fieldsOf(n.Results), func(f *ast.Field) bool { return h.inType(f.Type) })
			return false
		case *ast.StructType, *ast.InterfaceType, *ast.BlockStmt, *ast.BinaryExpr:
			return false
		case *ast.CallExpr:
			if h.direct {
				found = found || h.mentioned(n.Fun, asValue)
				return false
			}
		case *ast.UnaryExpr:
			return n.Op != token.NOT
		}
		return !found
	})
	return found
}

func expressions(names []*ast.Ident) (list []ast.Expr) {
	for _, name := range names {
		list = append(list, name)
	}
	return list
}

func fieldsOf(list *ast.FieldList) []*ast.Field {
	if list == nil {
		return nil
	}
	return list.List
}
