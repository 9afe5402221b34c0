package timing

import (
	"go/ast"
	"go/constant"
	"time"
)

// A pass is the run of rules over one declaration.
type pass struct {
	*unit
	rule     *Rule
	reported map[ast.Node]bool
	findings []Finding
	subjects []ast.Node // of each finding
}

// run applies rules to the unit.
func (u *unit) run(rules ...*Rule) []Finding {
	p := u.apply(rules...)
	if !u.Overlaps {
		return p.findings
	}
	for _, rule := range rules {
		alone := u.apply(rule)
		for i, subject := range p.subjects {
			if f := &p.findings[i]; f.Rule != rule && alone.reported[subject] {
				f.AlsoBreaks = append(f.AlsoBreaks, rule)
			}
		}
	}
	return p.findings
}

func (u *unit) apply(rules ...*Rule) *pass {
	p := &pass{unit: u, reported: map[ast.Node]bool{}}
	for _, p.rule = range rules {
		for at := range u.Root.Preorder(p.rule.nodes...) {
			p.rule.check(p, at)
		}
	}
	return p
}

// finding is what a rule reports.
type finding struct {
	at ast.Expr // what the caret marks
	// subject is the whole expression, or a select. It gets only one finding.
	subject ast.Node
	sleeps  ast.Expr // the length of a test's sleep
	class   Class
	call    string
	message string
}

func (p *pass) report(f finding) {
	if p.reported[f.subject] {
		return
	}
	p.reported[f.subject] = true
	found := Finding{Rule: p.rule, Class: f.class, Call: f.call, Message: f.message}
	found.locate(p.unit, f.at, f.subject)
	if p.Measure && f.sleeps != nil {
		if value := p.Constant(f.sleeps); value != nil {
			nanoseconds, _ := constant.Int64Val(constant.ToInt(value))
			found.Sleeps = time.Duration(max(0, nanoseconds))
		}
	}
	p.findings = append(p.findings, found)
	p.subjects = append(p.subjects, f.subject)
}
