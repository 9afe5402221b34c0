package timing

import (
	"cmp"
	"go/ast"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/timing/internal/source"
)

// A pass is the run of the rules over one file.
type pass struct {
	*shared
	file     *source.File
	rule     *Rule
	reported map[ast.Expr]bool
	findings []Finding
}

// shared is what the passes over one folder have in common.
type shared struct {
	measure bool
	holders []string            // see holdersIn
	bubbles map[string]*bubbles // by package name
}

// run applies rules to the declarations that contain one of the sorted offsets,
// and returns the findings in source order.
func (p *pass) run(rules []*Rule, offsets []int) []Finding {
	p.reported = map[ast.Expr]bool{}
	for _, top := range p.file.Syntax.Decls {
		i, _ := slices.BinarySearch(offsets, p.file.Offset(top.Pos()))
		if i == len(offsets) || offsets[i] >= p.file.Offset(top.End()) {
			continue
		}
		for _, p.rule = range rules {
			ast.PreorderStack(top, nil, func(n ast.Node, stack []ast.Node) bool {
				p.rule.check(p, n, stack)
				return true
			})
		}
	}
	slices.SortStableFunc(p.findings, func(a, b Finding) int { return cmp.Compare(a.Offset, b.Offset) })
	return p.findings
}

func (p *pass) report(f finding) {
	if p.reported[f.subject] {
		return
	}
	p.reported[f.subject] = true
	found := Finding{Rule: p.rule, Class: f.class, Call: f.call, Message: f.message}
	found.locate(p.file, f.at, f.subject)
	if p.measure && f.sleeps != nil {
		d, _ := p.file.Expr(f.sleeps).Constant().Duration()
		found.Sleeps = max(0, d)
	}
	p.findings = append(p.findings, found)
}
