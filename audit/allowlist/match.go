package allowlist

import (
	"cmp"
	"slices"
)

// A Site is a line of a source file that needs an entry.
type Site struct {
	Line int
	// Code is the line and the rest of a call that starts on it.
	Code string
	// FirstLine is the line alone where that is less than Code, and else "".
	FirstLine string
}

// Match returns, for each of a file's sites in line order, the entry that
// allows it, or nil. No entry is used twice.
func (l *List) Match(file string, sites []Site) []*Entry {
	matched := make([]*Entry, len(sites))
	entries := l.byFile[cleanPath(file)]
	if len(entries) == 0 {
		return matched
	}
	unused := map[string][]*Entry{}
	for _, e := range slices.SortedStableFunc(slices.Values(entries), func(a, b *Entry) int { return cmp.Compare(a.Line, b.Line) }) {
		key := Key(e.Code)
		unused[key] = append(unused[key], e)
	}
	// Whole calls go first, so that a first-line entry is left for a call that needs it.
	matchTwins(matched, sites, unused, func(s Site) string { return s.Code })
	matchTwins(matched, sites, unused, func(s Site) string { return s.FirstLine })
	return matched
}

// matchTwins gives the unmatched sites the unused entries that have their code.
func matchTwins(matched []*Entry, sites []Site, unused map[string][]*Entry, codeOf func(Site) string) {
	twins := map[string][]int{}
	for i, s := range sites {
		if code := codeOf(s); matched[i] == nil && code != "" {
			key := Key(code)
			twins[key] = append(twins[key], i)
		}
	}
	for key, indexes := range twins {
		entries := unused[key]
		recorded, current := make([]int, len(entries)), make([]int, len(indexes))
		for i, e := range entries {
			recorded[i] = e.Line
		}
		for i, index := range indexes {
			current[i] = sites[index].Line
		}
		if len(entries) <= len(indexes) {
			for e, s := range align(recorded, current) {
				matched[indexes[s]] = entries[e]
			}
		} else {
			for s, e := range align(current, recorded) {
				matched[indexes[s]] = entries[e]
			}
		}
		delete(unused, key) // whatever is left of them is stale
	}
}
