package bubble

import (
	"go/ast"
	"go/types"
	"strings"
)

// release adds to a recipe what frees the goroutines that a test's own code
// left blocked, and reports whether any of that is new.
func (s *source) release(fn *testFunc, r *recipe, left []blocked) (isNew bool) {
	senders := map[*ast.CallExpr]int{}
	for _, g := range left {
		var freeing []edit
		switch {
		case strings.HasPrefix(g.state, "chan send"):
			if made := s.lastSendAt(g.place); made != nil {
				senders[made]++
			}
		case strings.HasPrefix(g.state, "chan receive"):
			freeing = s.closeReceivedAt(fn, g.place)
		case strings.HasPrefix(g.state, "sync.WaitGroup.Wait"):
			freeing = s.balanceAdds(fn)
		}
		for _, e := range freeing {
			isNew = isNew || !r.releases[e]
			r.releases[e] = true
		}
	}
	for made, n := range senders {
		isNew = isNew || r.buffers[made.Rparen] == 0
		r.buffers[made.Rparen] += n
	}
	return isNew
}

// lastSendAt returns the making of the unbuffered channel on which a goroutine sends
// at a place, if that is the last thing it does. A buffer then changes nothing else.
func (s *source) lastSendAt(at place) *ast.CallExpr {
	owner := s.funcAt(at)
	if owner == nil {
		return nil
	}
	for n := range ast.Preorder(owner.Body) {
		started, ok := n.(*ast.GoStmt)
		if !ok {
			continue
		}
		literal, ok := started.Call.Fun.(*ast.FuncLit)
		if !ok {
			continue
		}
		for list := range ownStatements(literal.Body) {
			for i, stmt := range list {
				send, ok := stmt.(*ast.SendStmt)
				if !ok || s.placeOf(send) != at || !endsFunction(literal, list, i) {
					continue
				}
				if _, made := owner.making(send.Chan); made != nil && len(made.Args) == 1 {
					return made
				}
			}
		}
	}
	return nil
}

// endsFunction reports whether a function returns right after list[i].
func endsFunction(literal *ast.FuncLit, list []ast.Stmt, i int) bool {
	if i+1 == len(list) {
		return list[i] == literal.Body.List[len(literal.Body.List)-1]
	}
	_, returns := list[i+1].(*ast.ReturnStmt)
	return returns
}

// closeReceivedAt closes the test's channel from which a goroutine receives at a place.
func (s *source) closeReceivedAt(fn *testFunc, at place) (edits []edit) {
	for n := range ast.Preorder(fn.Body) {
		var channel ast.Expr
		switch n := n.(type) {
		case *ast.RangeStmt:
			channel = n.X
		case *ast.ExprStmt:
			if received, ok := n.X.(*ast.UnaryExpr); ok {
				channel = received.X
			}
		}
		if channel == nil || s.placeOf(n) != at {
			continue
		}
		if stmt, _ := fn.making(channel); stmt != nil {
			edits = append(edits, s.after(stmt, body{block: fn.Body}, "defer close("+s.text(channel)+")"))
		}
	}
	return edits
}

// making returns the statement in which a function makes a channel, and its call of make.
func (fn *testFunc) making(channel ast.Expr) (*ast.AssignStmt, *ast.CallExpr) {
	id, ok := channel.(*ast.Ident)
	if !ok {
		return nil, nil
	}
	for n := range ast.Preorder(fn.Body) {
		stmt, ok := n.(*ast.AssignStmt)
		if !ok || len(stmt.Lhs) != 1 || fn.info.Uses[id] == nil || stmt.Pos() != fn.info.Uses[id].Pos() {
			continue
		}
		call, ok := stmt.Rhs[0].(*ast.CallExpr)
		if _, isChan := fn.info.TypeOf(id).(*types.Chan); ok && isChan && fn.info.Types[call.Fun].IsBuiltin() {
			return stmt, call
		}
	}
	return nil, nil
}

// balanceAdds undoes each Add(1) of a test whose work is meant never to be done.
func (s *source) balanceAdds(fn *testFunc) (edits []edit) {
	for _, b := range fn.bodies("", run{}) {
		if b.block == nil {
			continue
		}
		for _, stmt := range b.block.List {
			group, addsOne := strings.CutSuffix(s.text(stmt), ".Add(1)")
			if addsOne && fn.calls(stmt, "(*sync.WaitGroup).Add") {
				edits = append(edits, s.after(stmt, b, "defer "+group+".Done() // release what still waits at the end"))
			}
		}
	}
	return edits
}
