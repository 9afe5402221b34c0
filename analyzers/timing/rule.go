package timing

import (
	"cmp"
	"go/ast"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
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

	// rank orders the rules. Where two match one expression, the lower reports it.
	rank int
	// search returns the offsets in a file at which the rule may match, from
	// its text alone. Only the declarations that hold one are parsed.
	search func(s *scope, f *typed.File) []int
	// check is called for each node in them that has one of the types in nodes.
	nodes []ast.Node
	check func(p *pass, at inspector.Cursor)
}

var rules []*Rule

// register adds a rule to the audit.
func register(r *Rule) *Rule {
	rules = append(rules, r)
	slices.SortFunc(rules, func(a, b *Rule) int { return cmp.Compare(a.rank, b.rank) })
	return r
}

// Rules returns every rule.
func Rules() []*Rule { return slices.Clone(rules) }

// LoadPolicy reads the policy of a root, whose configuration may name these rules.
func LoadPolicy(root string) (*policy.Policy, error) {
	known := policy.Terms{Calls: slices.Concat(rawWaits.calls(), clockReads.calls())}
	for _, r := range rules {
		known.Rules = append(known.Rules, r.Name)
	}
	return policy.Load(root, known)
}
