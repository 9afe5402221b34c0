package allowlist

import (
	"math"
	"slices"
)

// Number chooses the line numbers for new entries. It takes all of a file's
// sites in line order and the indexes, ascending, of those that get an entry,
// and returns a number for each index.
//
// Only the order of their numbers keeps the entries of twins on their own
// lines, and old entries are never renumbered. So where the true number would
// upset that order, the new entry counts lines as an old one beside it does.
// If no number will do, exact is false, and the entries may change places.
func (l *List) Number(file string, sites []Site, added []int) (lines []int, exact bool) {
	old := l.byFile[cleanPath(file)]
	matched := Match(old, sites)
	twins := twinsAround(sites, matched)
	var tried [][]int
	for _, count := range []counting{asItIs, asAbove, asBelow} {
		lines = numberBy(count, sites, matched, twins, added)
		tried = append(tried, lines)
		entries := slices.Clone(old)
		want := slices.Clone(matched)
		for i, site := range added {
			// No list can hold this class, so no old entry passes for a new one.
			want[site] = &Entry{Line: lines[i], Code: sites[site].Code, Justification: Justification{Class: "new"}}
			entries = append(entries, want[site])
		}
		if slices.EqualFunc(Match(entries, sites), want, justifiedAlike) {
			return lines, true
		}
	}
	return tried[asAbove], false
}

func justifiedAlike(a, b *Entry) bool {
	return a == b || a != nil && b != nil && a.Justification == b.Justification
}

// A counting says whose line numbers a new entry follows.
type counting int

const (
	asItIs  counting = iota // the file's, if they are in order with the twins'
	asAbove                 // those of the twin above
	asBelow                 // those of the twin below
)

func numberBy(count counting, sites []Site, matched []*Entry, twins []neighbourhood, added []int) []int {
	lines := make([]int, len(added))
	for i, site := range added {
		low, high := 0, math.MaxInt
		var shifts []int // of the twins, from the top
		if above := twins[site].above; above >= 0 {
			low = matched[above].Line
			shifts = append(shifts, sites[above].Line-low)
		}
		if below := twins[site].below; below >= 0 {
			high = matched[below].Line
			shifts = append(shifts, sites[below].Line-high)
		}

		line := sites[site].Line
		switch {
		case len(shifts) == 0:
		case count == asBelow:
			line -= shifts[len(shifts)-1]
		case count == asAbove, line <= low, line >= high:
			line -= shifts[0]
		}
		// Of two entries with one number, the later in the list is the lower in the file.
		lines[i] = max(low, min(max(line, low+1), high-1))
	}
	return lines
}

// twinsAround returns the neighbourhood of each site among those with its code.
func twinsAround(sites []Site, matched []*Entry) []neighbourhood {
	keys := keyCache{}
	twins := map[string][]int{}
	for i, s := range sites {
		key := keys.of(s.Code)
		twins[key] = append(twins[key], i)
	}
	around := make([]neighbourhood, len(sites))
	for _, indexes := range twins {
		entries := make([]*Entry, len(indexes))
		for i, site := range indexes {
			entries[i] = matched[site]
		}
		for i, near := range neighbours(entries) {
			if near.above >= 0 {
				near.above = indexes[near.above]
			}
			if near.below >= 0 {
				near.below = indexes[near.below]
			}
			around[indexes[i]] = near
		}
	}
	return around
}
