package typed

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/inspector"
)

// Code is a parsed declaration. It is type-checked when a type is first asked
// for, so a rule should look at the syntax first.
type Code struct {
	*Decl
	Root inspector.Cursor

	program *Program
	syntax  *ast.File
	slice   *slice
	info    *types.Info
	bound   map[string]bool // the names that may be declared here
	calls   map[*ast.CallExpr]inspector.Cursor
	uses    map[types.Object][]inspector.Cursor
}

// Info returns the declaration's types.
func (c *Code) Info() *types.Info {
	if c.info == nil {
		c.info = &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{},
			Defs:  map[*ast.Ident]types.Object{},
			Uses:  map[*ast.Ident]types.Object{},
		}
		c.slice = newSlice(c)
		c.slice.check(c.slice.home, c.info)
	}
	return c.info
}

// TypeOf returns the type of e, or nil if it is unknown.
func (c *Code) TypeOf(e ast.Expr) types.Type {
	if t := c.Info().TypeOf(e); t != nil && t.Underlying() != types.Typ[types.Invalid] {
		return t
	}
	return nil
}

// Constant returns the value of e, or nil if it is not known to be constant.
func (c *Code) Constant(e ast.Expr) constant.Value { return c.Info().Types[e].Value }

// Offset returns the index of pos in the file's text.
func (c *Code) Offset(pos token.Pos) int { return c.offset(c.syntax, pos) }

// Local returns the variable that e names, if this declaration declares it.
func (c *Code) Local(e ast.Expr) *types.Var {
	id, ok := ast.Unparen(e).(*ast.Ident)
	if !ok {
		return nil
	}
	v, ok := c.Info().ObjectOf(id).(*types.Var)
	if !ok || v.IsField() || v.Kind() == types.PackageVar {
		return nil
	}
	return v
}

// Uses returns the identifiers that declare or refer to an object, in order.
func (c *Code) Uses(object types.Object) []inspector.Cursor {
	if c.uses == nil {
		c.uses = map[types.Object][]inspector.Cursor{}
		for cur := range c.Root.Preorder((*ast.Ident)(nil)) {
			if o := c.Info().ObjectOf(cur.Node().(*ast.Ident)); o != nil {
				c.uses[o] = append(c.uses[o], cur)
			}
		}
	}
	return c.uses[object]
}

// Find returns the cursor of one of the declaration's calls.
func (c *Code) Find(call *ast.CallExpr) inspector.Cursor {
	if c.calls == nil {
		c.calls = map[*ast.CallExpr]inspector.Cursor{}
		for cur := range c.Root.Preorder((*ast.CallExpr)(nil)) {
			c.calls[cur.Node().(*ast.CallExpr)] = cur
		}
	}
	return c.calls[call]
}

// A Place identifies what is declared, in a way that holds across type checks.
type Place struct {
	Decl   *Decl
	Offset int
}

// PlaceOf returns where an object from this declaration's types is declared.
func (c *Code) PlaceOf(object types.Object) Place {
	if object == nil {
		return Place{}
	}
	d, offset := c.slice.declAt(object.Pos())
	return Place{d, offset}
}
