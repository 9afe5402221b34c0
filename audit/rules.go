package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing"
)

// StaleRule stands for stale entries wherever the name of a rule is wanted.
const StaleRule = "stale"

// RuleNames returns the names that [Options.Rules] may hold.
func RuleNames() []string {
	var names []string
	for _, rule := range timing.Rules() {
		names = append(names, rule.Name)
	}
	return append(names, StaleRule)
}

func checkRuleNames(names []string) error {
	known := RuleNames()
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("unknown rule %q; the rules are %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

// checkRulesApply refuses a rule that is off in every root, since its lack of
// findings would pass for a clean result.
func checkRulesApply(names []string, policies []*policy.Policy) error {
	for _, rule := range timing.Rules() {
		enables := func(p *policy.Policy) bool { return p.Enabled(rule.Name, !rule.OptIn) }
		if !slices.Contains(names, rule.Name) || slices.ContainsFunc(policies, enables) {
			continue
		}
		if rule.OptIn {
			return fmt.Errorf("the rule %s is off: list it under enable in %s", rule.Name, policy.ConfigFile)
		}
		return fmt.Errorf("the rule %s is off: remove it from disable in %s", rule.Name, policy.ConfigFile)
	}
	return nil
}

// keepRules drops what belongs to other rules. Every rule has run by then, so
// the entries for their findings have matched.
func (r *Result) keepRules(names []string) {
	if len(names) == 0 {
		return
	}
	failures := len(r.Findings) + len(r.Stale)
	named := func(rule *timing.Rule) bool { return slices.Contains(names, rule.Name) }
	other := func(f Finding) bool { return !named(f.Rule) && !slices.ContainsFunc(f.AlsoBreaks, named) }
	r.Findings = slices.DeleteFunc(slices.Clone(r.Findings), other) // stale entries point into the original
	r.Allowed = slices.DeleteFunc(r.Allowed, other)
	if !slices.Contains(names, StaleRule) {
		r.Stale = nil
	}
	r.Withheld = failures - len(r.Findings) - len(r.Stale)
}
