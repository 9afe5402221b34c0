package source

import (
	"cmp"
	"go/ast"
	"go/token"
	"iter"
	"maps"
	"slices"
	"sort"
)

// A write gives a value to a variable or field. Its origin has no expression
// where the source does not show the value, as after &x.
type write struct {
	target  ast.Expr
	literal *ast.CompositeLit // set if target is one of its keys
	origin
}

// ownWrites returns the file's writes by the name written to, in source order.
func (f *File) ownWrites() map[string][]write {
	if f.writes != nil {
		return f.writes
	}
	f.writes = map[string][]write{}
	add := func(w write) {
		w.target = ast.Unparen(w.target)
		if name := f.Expr(w.target).Name(); name != "" {
			f.writes[name] = append(f.writes[name], w)
		}
	}
	for n := range ast.Preorder(f.Syntax) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for i, target := range n.Lhs {
				add(write{target: target, origin: originAt(n.Rhs, i)})
			}
		case *ast.ValueSpec:
			for i, name := range n.Names {
				if n.Values != nil {
					add(write{target: name, origin: originAt(n.Values, i)})
				}
			}
		case *ast.CompositeLit:
			for _, element := range n.Elts {
				if kv, ok := element.(*ast.KeyValueExpr); ok {
					add(write{target: kv.Key, literal: n, origin: origin{expr: kv.Value}})
				}
			}
		case *ast.RangeStmt:
			add(write{target: n.Key})
			add(write{target: n.Value})
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				add(write{target: n.X})
			}
		}
	}
	for _, writes := range f.writes {
		slices.SortFunc(writes, func(a, b write) int { return cmp.Compare(a.target.Pos(), b.target.Pos()) })
	}
	return f.writes
}

// decls returns what w writes to, or nil if the source does not show it.
func (w write) decls(f *File) []*decl {
	if w.literal == nil {
		return f.Expr(w.target).decls()
	}
	return each(f.Expr(w.literal).Types(), func(t Expr) []*decl { return t.member(f.Expr(w.target).Name()) })
}

func (w write) toField() bool {
	_, selects := w.target.(*ast.SelectorExpr)
	return selects || w.literal != nil
}

// value is the zero Expr where the source does not show it.
func (w write) value(f *File) Expr {
	if w.expr == nil || w.result > 0 {
		return Expr{}
	}
	return f.Expr(w.expr)
}

// Stores yields the name and the value of each write in f to something that
// outlives a function: a field or a package-level variable.
// Only values that pass a cheap first look are considered.
func (f *File) Stores(likely func(Expr) bool) iter.Seq2[string, Expr] {
	return func(yield func(string, Expr) bool) {
		writes := f.ownWrites()
		for _, name := range slices.Sorted(maps.Keys(writes)) {
			for _, w := range writes[name] {
				if v := w.value(f); v.Node != nil && likely(v) && (w.toField() || !f.Expr(w.target).IsLocal()) && !yield(name, v) {
					return
				}
			}
		}
	}
}

// AlwaysHolds reports whether e is a variable or field, and everything but nil
// that the package may put in it passes the test.
func (e Expr) AlwaysHolds(test func(Expr) bool) bool {
	return All(ofKind(token.VAR, e.decls()), func(d *decl) bool {
		return guarded(d, func() bool {
			values, certain := d.values()
			return certain && All(values, func(v Expr) bool { return v.Node != nil && test(v) })
		})
	})
}

// MayHold reports whether e is a variable or field, and something that the
// package may put in it passes the test.
func (e Expr) MayHold(test func(Expr) bool) bool {
	return slices.ContainsFunc(ofKind(token.VAR, e.decls()), func(d *decl) bool {
		return guarded(d, func() bool {
			values, _ := d.values()
			return slices.ContainsFunc(values, func(v Expr) bool { return v.Node != nil && test(v) })
		})
	})
}

// Values returns what the package may put in the variable or field e.
func (e Expr) Values() []Expr {
	return each(ofKind(token.VAR, e.decls()), func(d *decl) []Expr {
		values, _ := d.values()
		return values
	})
}

// values returns everything but nil that may be written to d, and whether one
// of the writes is certainly to d and not to another field of its name.
func (d *decl) values() (values []Expr, certain bool) {
	if d.scope != nil && d.from == d.scope.Pos() && d.kind == token.VAR {
		values = append(values, Expr{}) // a parameter starts with the caller's value
	}
	isField := d.file.members[d.name] == d
	for f, w := range d.writesToName() {
		if w.toField() != isField {
			continue
		}
		targets := w.decls(f)
		sure := slices.Contains(targets, d)
		if v := w.value(f); (sure || isField && targets == nil) && v.Name() != "nil" {
			values, certain = append(values, v), certain || sure
		}
	}
	return values, certain
}

// writesToName yields the writes to anything of d's name where d is in scope.
func (d *decl) writesToName() iter.Seq2[*File, write] {
	return func(yield func(*File, write) bool) {
		name := d.name.Name
		if d.scope != nil {
			writes := d.file.ownWrites()[name]
			first := sort.Search(len(writes), func(i int) bool { return writes[i].target.Pos() >= d.name.Pos() })
			for _, w := range writes[first:] {
				if w.target.Pos() >= d.scope.End() || !yield(d.file, w) {
					return
				}
			}
			return
		}
		for f := range d.file.Siblings(mentions(name)) {
			for _, w := range f.ownWrites()[name] {
				if !yield(f, w) {
					return
				}
			}
		}
	}
}
