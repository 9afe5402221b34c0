package timing

import (
	"go/ast"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// A Rule is one thing that the audit looks for, with its documentation.
type Rule struct {
	Name    string
	OptIn   bool // the rule is off unless the configuration enables it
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

var rules = []*Rule{RawWait, UncancellableWait, TestSleep, HardcodedDuration, WallClock}

// LoadPolicy reads the policy of a root, whose configuration may name these rules.
func LoadPolicy(root string) (*policy.Policy, error) {
	var known policy.Terms
	for _, r := range rules {
		known.Rules = append(known.Rules, r.Name)
	}
	return policy.Load(root, known)
}
