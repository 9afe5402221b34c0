package allowlist

import (
	"cmp"
	"math"
	"slices"
)

// A Site is a piece of code that needs an entry. A line may have several.
type Site struct {
	Line int
	// Code is the line and the rest of a call that starts on it, or the cases
	// of a select.
	Code string
	// FirstLine is the line alone, where an entry may hold that in place of
	// Code, and else "".
	FirstLine string
	// Select says that Code is the cases of a select. An entry that holds only
	// FirstLine still matches when the select has lost its other cases.
	Select bool
}

// Keys returns the [Key] of each code that an entry for s may hold.
func (s Site) Keys() []string {
	if s.FirstLine == "" {
		return []string{Key(s.Code)}
	}
	return []string{Key(s.Code), Key(s.FirstLine)}
}

// Match returns, for each of a file's sites in line order, the entry that
// allows it, or nil. No entry is used twice.
func (l *List) Match(file string, sites []Site) []*Entry {
	return Match(l.byFile[cleanPath(file)], sites)
}

// Match is [List.Match] for the given entries, whichever file they name.
func Match(entries []*Entry, sites []Site) []*Entry {
	m := matcher{sites: sites, matched: make([]*Entry, len(sites))}
	if len(entries) == 0 {
		return m.matched
	}
	keys := keyCache{}
	m.unused = map[string][]*Entry{}
	for _, e := range slices.SortedStableFunc(slices.Values(entries), byLine) {
		key := keys.of(e.Code)
		m.unused[key] = append(m.unused[key], e)
	}
	// Whole calls go first, so that a first-line entry is left for a call that needs it.
	m.matchBy(func(s Site) string { return keys.of(s.Code) })
	m.matchBy(func(s Site) string { return keys.of(s.FirstLine) })
	return m.matched
}

func byLine(a, b *Entry) int { return cmp.Compare(a.Line, b.Line) }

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

// A matcher pairs the sites of one file with entries.
type matcher struct {
	sites   []Site
	matched []*Entry            // by site
	unused  map[string][]*Entry // by key, in line order
}

// matchBy gives the unmatched sites the unused entries that have their key.
func (m *matcher) matchBy(keyOf func(Site) string) {
	twins := map[string][]int{}
	for i, s := range m.sites {
		if m.matched[i] != nil {
			continue
		}
		if key := keyOf(s); key != "" && len(m.unused[key]) > 0 {
			twins[key] = append(twins[key], i)
		}
	}
	// Twins that are as many as their entries pair off in order.
	for key, indexes := range twins {
		if len(indexes) != len(m.unused[key]) {
			continue
		}
		for i, e := range m.unused[key] {
			m.matched[indexes[i]] = e
		}
		delete(m.unused, key)
		delete(twins, key)
	}
	if len(twins) == 0 {
		return
	}
	// Those pairs show how far the code around the other twins has shifted.
	around := neighbours(m.matched)
	for key, indexes := range twins {
		m.unused[key] = m.guess(m.unused[key], indexes, around)
	}
}

// guess pairs entries with twins that are more or fewer than they are, and
// returns the entries that are left.
func (m *matcher) guess(entries []*Entry, indexes []int, around []neighbourhood) (left []*Entry) {
	recorded := make([]int, len(entries))
	for i, e := range entries {
		recorded[i] = e.Line
	}
	current := make([]int, len(indexes))
	for i, index := range indexes {
		current[i] = m.sites[index].Line
	}
	miss := func(entry, twin int) int {
		least := math.MaxInt
		near := around[indexes[twin]]
		for _, other := range [...]int{near.above, near.below} {
			if other >= 0 {
				shift := m.sites[other].Line - m.matched[other].Line
				least = min(least, distance(recorded[entry]+shift, current[twin]))
			}
		}
		return least
	}

	if len(entries) < len(indexes) {
		for entry, twin := range align(recorded, current, miss) {
			m.matched[indexes[twin]] = entries[entry]
		}
		return nil
	}
	left = slices.Clone(entries)
	for twin, entry := range align(current, recorded, func(twin, entry int) int { return miss(entry, twin) }) {
		m.matched[indexes[twin]] = entries[entry]
		left[entry] = nil
	}
	return slices.DeleteFunc(left, func(e *Entry) bool { return e == nil })
}

// A neighbourhood is the indexes of the nearest sites that have an entry, or -1.
type neighbourhood struct{ above, below int }

// neighbours returns the neighbourhood of each site, given the sites' entries.
func neighbours(matched []*Entry) []neighbourhood {
	around := make([]neighbourhood, len(matched))
	above := -1
	for i, e := range matched {
		around[i].above = above
		if e != nil {
			above = i
		}
	}
	below := -1
	for i, e := range slices.Backward(matched) {
		around[i].below = below
		if e != nil {
			below = i
		}
	}
	return around
}
