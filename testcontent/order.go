package testcontent

import (
	"slices"
	"sort"
)

// A stream is the messages among which there is an order: those with one key, from one source.
type stream struct {
	hash   uint64
	source int
}

// findReordered keeps, for each stream, the longest chain of first arrivals that
// is in the order of sending. The rest are the fewest that would have to move.
func (v *verifier) findReordered() {
	if slices.IsSortedFunc(v.arrivals, func(a, b arrival) int { return int(a.index) - int(b.index) }) {
		return
	}
	const none = -1
	var (
		// (*ends[key])[n] is the arrival that ends the best chain of n+1 so far.
		ends     = map[stream]*[]int32{}
		previous = make([]int32, len(v.arrivals))
		key      stream
		chain    *[]int32
	)
	oneStream := v.key == nil && v.run.sources() == 1
	if oneStream {
		chain = new(make([]int32, 0, len(v.arrivals)))
		ends[key] = chain
	}
	for i, a := range v.arrivals {
		if !oneStream {
			if v.key != nil {
				key.hash = v.sent.keys[a.index]
			}
			key.source = v.sent.position(int(a.index)) % v.run.sources()
			if chain = ends[key]; chain == nil {
				chain = new([]int32)
				ends[key] = chain
			}
		}
		sentLater := func(n int) bool { return v.arrivals[(*chain)[n]].index > a.index }
		n := len(*chain)
		if n > 0 && sentLater(n-1) {
			n = sort.Search(n, sentLater)
			(*chain)[n] = int32(i)
		} else {
			*chain = append(*chain, int32(i))
		}
		previous[i] = none
		if n > 0 {
			previous[i] = (*chain)[n-1]
		}
	}

	inOrder := make([]bool, len(v.arrivals))
	for _, chain := range ends {
		for i := (*chain)[len(*chain)-1]; i != none; i = previous[i] {
			inOrder[i] = true
		}
	}
	for i, a := range v.arrivals {
		if !inOrder[i] {
			from := v.readers[1+sort.SearchInts(v.dumpEnds, i+1)]
			v.offend(Reordered, v.offender(int(a.index), placeIn(from, int(a.line))))
		}
	}
}
