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
	Added, Justified, Refreshed, Removed int
}

// baseline marks the entries that nobody has reviewed.
var baseline = allowlist.Justification{Class: "BASELINE", Reason: "recorded in bulk, and not reviewed"}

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
	e.allow(r, lines(r.Findings), baseline, (*allowlist.Draft).AddUnder)
	return e.changes(r)
}

// Allow audits one Go file, and returns the changes that allow the findings on
// one of its lines. If the line has an entry, that gets the justification.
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
	found := slices.DeleteFunc(lines(r.Findings, r.Allowed), func(f *Finding) bool { return f.Line != line })
	if len(found) == 0 && r.Sure() == nil {
		return nil, fmt.Errorf("%s:%d has no finding to allow: give the line that the audit reports", file, line)
	}
	e := editor{}
	e.allow(r, found, j, (*allowlist.Draft).Add)
	return e.changes(r)
}

// Prune returns the changes that remove the stale entries, and bring the line
// numbers and the code of the matched ones up to date.
func (r *Result) Prune() ([]ListChange, error) {
	e := editor{}
	for _, s := range r.Stale {
		l := e.open(s.list)
		l.draft.Remove(s.Entry)
		l.Removed++
	}
	for _, f := range lines(r.Findings, r.Allowed) {
		if f.Entry != nil {
			e.refresh(f)
		}
	}
	return e.changes(r)
}

// lines returns the first finding of each line, since an entry allows a line.
func lines(groups ...[]Finding) (first []*Finding) {
	for _, findings := range groups {
		for i := range findings {
			if f := &findings[i]; i == 0 || f.Line != findings[i-1].Line || f.File != findings[i-1].File {
				first = append(first, f)
			}
		}
	}
	return first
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

func (e editor) refresh(f *Finding) {
	if l := e.open(f.list); l.draft.Refresh(f.Entry, f.Site) {
		l.Refreshed++
	}
}

// allow justifies the entries of the findings, and adds those that are missing.
func (e editor) allow(r *Result, findings []*Finding, j allowlist.Justification, add func(*allowlist.Draft, string, allowlist.Site, allowlist.Justification)) {
	added := map[string][]allowlist.Site{}
	for _, f := range findings {
		switch l := e.open(f.list); {
		case f.Entry == nil:
			add(l.draft, f.path, f.Site, j)
			added[f.File] = append(added[f.File], f.Site)
			l.Added++
		case l.draft.Justify(f.Entry, j):
			l.Justified++
		}
	}

	// Only line numbers tell twins apart. Beside a new entry, an outdated one
	// could change places with it, and take its justification to another line.
	keys := map[string]map[string]bool{}
	for _, f := range lines(r.Findings, r.Allowed) {
		if f.Entry == nil || added[f.File] == nil {
			continue
		}
		if keys[f.File] == nil {
			keys[f.File] = keysOf(added[f.File])
		}
		if slices.ContainsFunc(f.Keys(), func(key string) bool { return keys[f.File][key] }) {
			e.refresh(f)
		}
	}
}

func keysOf(sites []allowlist.Site) map[string]bool {
	keys := map[string]bool{}
	for _, s := range sites {
		for _, key := range s.Keys() {
			keys[key] = true
		}
	}
	return keys
}

// changes returns the lists that differ, sorted by path, if r is sure.
func (e editor) changes(r *Result) ([]ListChange, error) {
	if err := r.Sure(); err != nil {
		return nil, fmt.Errorf("%w\nno list was changed, because the audit could not be sure", err)
	}
	var changes []ListChange
	for _, l := range slices.SortedFunc(maps.Values(e), func(a, b *listEdit) int { return strings.Compare(a.Path, b.Path) }) {
		if !l.fresh && l.Added+l.Justified+l.Refreshed+l.Removed == 0 {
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
