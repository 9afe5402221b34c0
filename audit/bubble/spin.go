package bubble

import "go/ast"

const pollPause = "time.Sleep(time.Millisecond) // fake time moves only while everything waits"

// pauses puts a sleep into each loop that polls without one, in a test and its helpers.
func (s *source) pauses(test *testFunc) (edits []edit) {
	for _, fn := range s.withHelpers(test) {
		for n := range ast.Preorder(fn.Body) {
			if loop, ok := n.(*ast.ForStmt); ok {
				edits = append(edits, s.pausesIn(fn, loop)...)
			}
		}
	}
	return edits
}

func (s *source) pausesIn(fn *testFunc, loop *ast.ForStmt) (edits []edit) {
	if len(loop.Body.List) == 0 {
		return []edit{insertion(s.lineEnd(loop.Body.Lbrace+1, loop.Body.Rbrace), "\n"+pollPause+s.breakIfOneLine(loop.Body))}
	}
	for _, stmt := range loop.Body.List {
		if fn.calls(stmt, "runtime.Gosched") {
			edits = append(edits, edit{stmt.Pos(), stmt.End(), pollPause + s.breakIfOneLine(loop.Body)})
		}
		choice, ok := stmt.(*ast.SelectStmt)
		if !ok || len(loop.Body.List) > 1 && !fn.readsClock(loop) {
			continue
		}
		for _, clause := range choice.Body.List {
			if c := clause.(*ast.CommClause); c.Comm == nil && len(c.Body) == 0 {
				edits = append(edits, insertion(s.lineEnd(c.Colon+1, choice.Body.Rbrace), "\n"+pollPause+s.breakIfOneLine(choice.Body)))
			}
		}
	}
	return edits
}

func (fn *testFunc) readsClock(loop *ast.ForStmt) bool {
	for n := range ast.Preorder(loop) {
		if fn.calls(n, "time.Now") || fn.calls(n, "time.Since") || fn.calls(n, "time.Until") {
			return true
		}
	}
	return false
}

// breakIfOneLine returns the newline that a comment needs to go into a block of one line.
func (s *source) breakIfOneLine(block *ast.BlockStmt) string {
	if s.fset.PositionFor(block.Lbrace, false).Line == s.fset.PositionFor(block.Rbrace, false).Line {
		return "\n"
	}
	return ""
}
