// Package audit runs the timing audit over a tree of Go source. It needs no
// compiler, no dependencies and no network, and it returns data: printing is
// left to the caller.
package audit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/analyzers/allowlist"
	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing"
)

// Options say what to audit.
type Options struct {
	// Paths are files and folders, with or without "/...". The default is ".".
	Paths []string
	// Only limits the audit to policy.Production or policy.Test files.
	// Its zero value audits both.
	Only policy.Kind
	// Rules limits the result to the findings that break these rules, and has stale
	// entries only if it holds [StaleRule]. Empty, it limits nothing.
	Rules []string
	// Measure asks for the lengths of the constant sleeps in tests.
	Measure bool

	overlay map[string][]byte // takes the place of saved files
}

func (o Options) selects(kind policy.Kind) bool {
	return o.Only == policy.Skipped || (o.Only == policy.Test) == (kind == policy.Test)
}

// lists returns those of a root's lists that the options select.
func (o Options) lists(p *policy.Policy) []listRef {
	return slices.DeleteFunc([]listRef{{p, policy.Production}, {p, policy.Test}}, func(l listRef) bool { return !o.selects(l.kind) })
}

// A Result is what an audit found. Its paths are slash-separated and relative
// to Root, and its slices are sorted by them.
type Result struct {
	Root     string
	Files    int
	Findings []Finding // those that fail the audit
	Allowed  []Finding
	Stale    []Stale
	Clocks   []string // the folders and files that were exempt as the Clock
	Skipped  Skipped
	// Unmatched are the configuration's globs that match nothing. They fail no audit.
	Unmatched []UnmatchedGlob
	// Withheld counts the failing findings and stale entries that [Options.Rules] left out.
	Withheld int
	// Errors name what could not be judged. If there are any, the audit is not sure.
	Errors []error

	lists []listRef // those of Root that the run selects
	// verdicts are sorted by file, and have the findings of every rule.
	verdicts []verdict
}

// A Finding is a rule's finding in one of the audited files.
type Finding struct {
	timing.Finding
	File string

	list listRef
	path string // as an entry spells it; not File if the file has a root of its own
}

// Policy returns that of the root which governs the finding.
func (f *Finding) Policy() *policy.Policy { return f.list.policy }

// A Stale entry matches nothing.
type Stale struct {
	*allowlist.Entry
	List string
	Path string // the entry's file; not Entry.File if the list has a root of its own
	// MovedTo is the finding, of another file or list and without an entry,
	// that the entry's code has most likely become, if any.
	MovedTo *Finding

	list listRef
}

// A listRef identifies one allowlist of one root.
type listRef struct {
	policy *policy.Policy
	kind   policy.Kind
}

// Run audits the code. It returns an error if it could not start, or found
// no Go file; what goes wrong with single files is in [Result.Errors].
func Run(opts Options) (*Result, error) {
	if err := checkRuleNames(opts.Rules); err != nil {
		return nil, err
	}
	root, targets, err := resolve(opts.Paths)
	if err != nil {
		return nil, err
	}
	top, err := timing.LoadPolicy(root)
	if err != nil {
		return nil, err
	}
	w := walk(opts, top, targets)
	if !w.sawGo && len(w.failures) == 0 {
		return nil, fmt.Errorf("no Go files to audit in %s (generated and excluded files, vendor, testdata and names that start with . or _ are skipped)",
			cmp.Or(strings.Join(opts.Paths, ", "), "this folder"))
	}
	if err := checkRulesApply(opts.Rules, w.policies); err != nil {
		return nil, err
	}
	return w.result(), nil
}

// Sure returns an error if part of the code could not be judged.
func (r *Result) Sure() error { return errors.Join(r.Errors...) }

// result sorts what the walk gathered, and adds the stale entries.
func (w *walker) result() *Result {
	r := &Result{Root: w.top.Root, Skipped: w.skipped, Unmatched: w.unmatchedGlobs(), verdicts: w.verdicts}
	slices.SortFunc(w.verdicts, func(a, b verdict) int { return strings.Compare(a.rel, b.rel) })
	used := map[*allowlist.Entry]bool{}
	for _, v := range w.verdicts {
		r.Files++
		if clock, ok := v.policy.ClockPath(v.Path); ok && v.Kind == policy.Clock {
			r.Skipped.ClockFiles++
			r.Clocks = append(r.Clocks, w.top.Rel(v.policy.Path(clock)))
		}
		for _, f := range v.Findings {
			used[f.Entry] = true
			found := v.finding(f)
			if f.Allowed {
				r.Allowed = append(r.Allowed, found)
			} else {
				r.Findings = append(r.Findings, found)
			}
		}
	}
	slices.Sort(r.Clocks)
	r.Clocks = slices.Compact(r.Clocks)

	slices.SortFunc(w.failures, func(a, b failure) int { return strings.Compare(a.path, b.path) })
	for _, f := range w.failures {
		r.Errors = append(r.Errors, f.err)
	}
	r.Stale, r.lists = w.stale(used), w.opts.lists(w.top)
	r.traceMoves()
	r.keepRules(w.opts.Rules)
	return r
}

// stale returns the unused entries that this run would have judged.
func (w *walker) stale(used map[*allowlist.Entry]bool) (stale []Stale) {
	failed := pathSet{}
	for _, f := range w.failures {
		failed[f.path] = true
	}
	for _, p := range w.policies {
		for _, ref := range w.opts.lists(p) {
			list, name := p.List(ref.kind)
			for _, e := range list.Entries {
				if !used[e] && w.targets.covers(p.Path(e.File)) && !failed.covers(p.Path(e.File)) {
					stale = append(stale, Stale{Entry: e, List: w.top.Rel(p.Path(name)), Path: w.top.Rel(p.Path(e.File)), list: ref})
				}
			}
		}
	}
	slices.SortStableFunc(stale, func(a, b Stale) int { return strings.Compare(a.List, b.List) })
	return stale
}
