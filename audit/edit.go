package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/analyzers/allowlist"
	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// A ListChange is the new content of one allowlist. Writing it is left to the caller.
type ListChange struct {
	Path string // absolute
	Data []byte

	// The numbers of entries.
	Added, Justified, Completed, Removed int
	// Moved are the entries of this list that have followed their code. They do
	// not count as removed, but do count as added in another list that they join.
	Moved []Stale
}

// BaselineClass marks the entries that nobody has reviewed.
const BaselineClass = "BASELINE"

var baseline = allowlist.Justification{Class: BaselineClass, Reason: "recorded in bulk, and not reviewed"}

const headerBody = `#
# An entry is path:line:code, as rg -n prints it. It allows one line, and it
# matches on the file and the code, so the line number may be out of date.
# Justify it with a trailing "// CLASS: reason", or with a "# CLASS: reason"
# line above it, which holds up to the next blank line. The usual classes are
# REPLACEABLE (stands in for a signal), DEADLINE (bounds an operation) and
# ESSENTIAL (backoff, a protocol's cadence, a rate limit).
`

func header(kind policy.Kind) string {
	if kind == policy.Test {
		return "# Sleeps in tests that the timing audit lets pass.\n" + headerBody
	}
	return "# Waits in production code that the timing audit lets pass.\n" + headerBody
}

// Baseline returns the changes that allow every finding under the class
// BASELINE, and start those of the root's lists that are missing.
func (r *Result) Baseline() ([]ListChange, error) {
	e := editor{}
	for _, ref := range r.lists {
		e.open(ref)
	}
	e.allow(r, perSite(r.Findings), baseline, (*allowlist.Draft).AddUnder)
	return e.changes(r)
}

// Allow audits one Go file, and returns the changes that allow the findings on
// one of its lines. The entries that the line has get the justification.
func Allow(file string, line int, j allowlist.Justification) ([]ListChange, error) {
	if err := j.Check(); err != nil {
		return nil, err
	}
	j.Reason = strings.TrimSpace(j.Reason)
	if _, name, err := split(file); err == nil && name == "" {
		return nil, fmt.Errorf("%s is a folder, not a Go file", file)
	}
	r, err := Run(Options{Paths: []string{file}})
	if err != nil {
		return nil, err
	}
	if err := r.sureEnoughToEdit(); err != nil {
		return nil, err
	}
	return r.allowLine(file, line, j)
}

// allowLine is [Allow] for the result of auditing the file.
func (r *Result) allowLine(file string, line int, j allowlist.Justification) ([]ListChange, error) {
	found := slices.DeleteFunc(perSite(r.Findings, r.Allowed), func(f *Finding) bool { return f.Line != line })
	if len(found) == 0 {
		return nil, fmt.Errorf("%s:%d has no finding to allow: give the line that the audit reports", file, line)
	}
	e := editor{}
	if exact := e.allow(r, found, j, (*allowlist.Draft).Add); !exact {
		return nil, fmt.Errorf("an entry for %s:%d could be taken for that of an identical line: "+
			"first allow or remove the others that the audit reports, or run `allowlist baseline %[1]s`", file, line)
	}
	return e.changes(r)
}

// Prune returns the changes that make stale entries follow their code where it
// has moved, and remove the rest. Of the entries that match, it changes only
// those that hold one case of a select, which get all its cases.
func (r *Result) Prune() ([]ListChange, error) {
	var targets []*Finding
	for _, s := range r.Stale {
		if s.MovedTo != nil {
			targets = append(targets, s.MovedTo)
		}
	}
	sites, _ := r.number(targets) // which twin has moved is a guess in any case

	e := editor{}
	for _, s := range r.Stale {
		if s.MovedTo != nil {
			e.move(s, sites[s.MovedTo.place()])
			continue
		}
		l := e.open(s.list)
		l.draft.Remove(s.Entry)
		l.Removed++
	}
	for _, f := range perSite(r.Findings, r.Allowed) {
		if f.Entry == nil || !f.Select {
			continue
		}
		l := e.open(f.list)
		if l.draft.Complete(f.Entry, f.Site) {
			l.Completed++
		}
	}
	return e.changes(r)
}

// An editor holds the drafts of the lists that a command works on.
type editor map[listRef]*listEdit

type listEdit struct {
	ListChange
	draft *allowlist.Draft
	fresh bool // the list was missing or empty
}

func (e editor) open(ref listRef) *listEdit {
	if e[ref] == nil {
		list, name := ref.policy.List(ref.kind)
		e[ref] = &listEdit{ListChange{Path: ref.policy.Path(name)}, list.Edit(header(ref.kind)), list.Empty()}
	}
	return e[ref]
}

// move makes a stale entry allow site, where its code has gone.
func (e editor) move(s Stale, site allowlist.Site) {
	from := e.open(s.list)
	from.Moved = append(from.Moved, s)
	if s.MovedTo.list == s.list {
		from.draft.Move(s.Entry, s.MovedTo.path, site)
		return
	}
	from.draft.Remove(s.Entry)
	to := e.open(s.MovedTo.list)
	to.Added++
	if s.Headed {
		to.draft.AddUnder(s.MovedTo.path, site, s.Justification)
	} else {
		to.draft.Add(s.MovedTo.path, site, s.Justification)
	}
}

// An adder is one of a draft's ways to add an entry.
type adder func(d *allowlist.Draft, file string, site allowlist.Site, j allowlist.Justification)

// allow justifies the entries of the findings, and adds those that are missing.
// It reports whether each entry is sure to match its own line, and not a twin.
func (e editor) allow(r *Result, findings []*Finding, j allowlist.Justification, add adder) bool {
	unlisted := slices.DeleteFunc(slices.Clone(findings), func(f *Finding) bool { return f.Entry != nil })
	sites, exact := r.number(unlisted)
	for _, f := range findings {
		l := e.open(f.list)
		switch {
		case f.Entry == nil:
			add(l.draft, f.path, sites[f.place()], j)
			l.Added++
		case l.draft.Justify(f.Entry, j):
			l.Justified++
		}
	}
	return exact
}

func (r *Result) sureEnoughToEdit() error {
	if err := r.Sure(); err != nil {
		return fmt.Errorf("%w\nno list was changed, because the audit could not be sure", err)
	}
	return nil
}

// changes returns the lists that differ, sorted by path, if r is sure.
func (e editor) changes(r *Result) ([]ListChange, error) {
	if err := r.sureEnoughToEdit(); err != nil {
		return nil, err
	}
	var changes []ListChange
	for _, l := range slices.SortedFunc(maps.Values(e), func(a, b *listEdit) int { return strings.Compare(a.Path, b.Path) }) {
		if !l.fresh && l.Added+l.Justified+l.Completed+l.Removed+len(l.Moved) == 0 {
			continue
		}
		var err error
		if l.Data, err = l.draft.Bytes(); err != nil {
			return nil, fmt.Errorf("cannot write %s: %w", l.Path, err)
		}
		changes = append(changes, l.ListChange)
	}
	return changes, nil
}
