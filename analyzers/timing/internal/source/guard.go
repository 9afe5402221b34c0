package source

// maxSteps bounds the declarations that one question may visit. Among names
// that all refer to each other, the paths to try grow exponentially.
const maxSteps = 4096

// effort is what has been spent on the question that a folder is answering.
type effort struct{ depth, steps int }

// guarded returns f(), or the zero value, which says "unknown", if d is being
// evaluated already or the question has taken too many steps.
func guarded[T ~bool | ~[]Expr | ~[]*decl | Constant](d *decl, f func() T) (result T) {
	spent := &d.file.folder.effort
	if spent.depth == 0 {
		spent.steps = 0
	}
	if d.busy || spent.steps == maxSteps {
		return result
	}
	d.busy = true
	spent.depth++
	spent.steps++
	result = f()
	spent.depth--
	d.busy = false
	return result
}
