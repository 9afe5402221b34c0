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
	keys := keyCache{}
	unused := map[string][]*Entry{}
	for _, e := range slices.SortedStableFunc(slices.Values(entries), func(a, b *Entry) int { return cmp.Compare(a.Line, b.Line) }) {
		key := keys.of(e.Code)
		unused[key] = append(unused[key], e)
	}
	// Whole calls go first, so that a first-line entry is left for a call that needs it.
	matchTwins(matched, sites, unused, func(s Site) string { return keys.of(s.Code) })
	matchTwins(matched, sites, unused, func(s Site) string { return keys.of(s.FirstLine) })
	return matched
}

// A keyCache scans each piece of code once: as a rule, an entry and its site
// are spelt alike.
type keyCache map[string]string

func (c keyCache) of(code string) string {
	key, ok := c[code]
	if !ok {
		key = Key(code)
		c[code] = key
	}
	return key
}

// Keys returns the [Key] of each code that an entry for s may hold.
func (s Site) Keys() []string {
	if s.FirstLine == "" {
		return []string{Key(s.Code)}
	}
	return []string{Key(s.Code), Key(s.FirstLine)}
}

// matchTwins gives the unmatched sites the unused entries that have their code.
func matchTwins(matched []*Entry, sites []Site, unused map[string][]*Entry, keyOf func(Site) string) {
	twins := map[string][]int{}
	for i, s := range sites {
		if matched[i] != nil {
			continue
		}
		if key := keyOf(s); key != "" {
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
