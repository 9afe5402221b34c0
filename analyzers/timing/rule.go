package timing

import (
	"go/ast"
	"slices"

	"github.com/bridgectl/bridgectl/audit/policy"
)

// A Rule is one thing that the audit looks for, with its documentation.
type Rule struct {
	Name    policy.Rule
	Applies policy.Kind
	Summary string // one sentence
	Why     string // paragraphs of Markdown
	Before  string // statements that break the rule
	After   string // the same statements, mended

	// words are identifiers of which the rule needs one to match; imports, if
	// any, are the packages of which it needs one.
	words, imports []string
	check          func(p *pass, n ast.Node, stack []ast.Node)
}

// Rules returns every rule. Where two match one expression, the earlier reports it.
func Rules() []*Rule { return slices.Clone(rules) }

var rules = []*Rule{rawWait, uncancellableWait, testSleep, hardcodedDuration, wallClock}
