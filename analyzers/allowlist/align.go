package allowlist

import "math"

// An aligner pairs each of the line numbers in few with one of those in many,
// in order. Both are sorted.
//
// An edit shifts every line below it alike, so the likeliest pairing is the
// one that takes the fewest edits to explain. Ties go to short shifts, judged
// pair by pair, which keeps the work for each pair constant.
type aligner struct {
	few, many []int
	// miss says by how many lines the pair few[i], many[j] differs from the
	// shift that other code near it has had, or returns math.MaxInt.
	miss func(i, j int) int

	indexes []int
}

// align returns, for each of few, its index in many.
func align(few, many []int, miss func(i, j int) int) []int {
	a := aligner{few: few, many: many, miss: miss, indexes: make([]int, len(few))}
	a.divide(span{end: len(few), most: len(many) - len(few)})
	return a.indexes
}

// A span is few[start:end]. Each of its lines is paired with the one that is
// from least to most places further on in many.
type span struct {
	start, end  int
	least, most int
	shift       int // of the pair before it
}

// searchLimit is the most pairs that are weighed against each other.
const searchLimit = 1 << 16

// divide pairs a span. One that is too large to search is cut at its middle
// line, so the time is near linear.
func (a *aligner) divide(s span) {
	if s.start == s.end {
		return
	}
	if s.most-s.least < searchLimit/(s.end-s.start) {
		a.search(s)
		return
	}
	middle := (s.start + s.end) / 2
	passed := a.recognize(middle, s)
	a.indexes[middle] = middle + passed
	a.divide(span{start: s.start, end: middle, least: s.least, most: passed, shift: s.shift})
	a.divide(span{start: middle + 1, end: s.end, least: passed, most: s.most, shift: a.shift(middle, passed)})
}

func (a *aligner) shift(i, passed int) int { return a.many[i+passed] - a.few[i] }

// recognize finds few[i] in many by the gaps between the lines around it, and
// returns how many places further on it is.
func (a *aligner) recognize(i int, s span) int {
	const around = 16
	best := s.least
	cheapest := pairing{edits: math.MaxInt}
	for passed := s.least; passed <= s.most; passed++ {
		p := pairing{distance: distance(a.shift(i, passed), s.shift)}
		for near := max(0, i-around); near < min(len(a.few)-1, i+around); near++ {
			if a.shift(near, passed) != a.shift(near+1, passed) {
				p.edits++
			}
		}
		if p.cheaperThan(cheapest) {
			best = passed
			cheapest = p
		}
	}
	return best
}

// search finds the cheapest pairing of a span.
func (a *aligner) search(s span) {
	// row[k] is the best pairing so far that passes over s.least+k of many.
	row := make([]pairing, s.most-s.least+1)
	next := make([]pairing, len(row))
	for k := range row {
		row[k].shift = s.shift
	}
	for i := s.start; i < s.end; i++ {
		cheapest, unshifted := 0, 0
		for k := range row {
			passed := s.least + k
			shift := a.shift(i, passed)
			miss := a.miss(i, i+passed)
			if row[k].cheaperThan(row[cheapest]) {
				cheapest = k
			}
			for unshifted < k && row[unshifted].shift < shift {
				unshifted++
			}
			p := row[cheapest].extend(shift, miss)
			if other := row[unshifted].extend(shift, miss); other.cheaperThan(p) {
				p = other
			}
			if p.last == nil || p.last.passed != passed {
				p.last = &run{from: i, passed: passed, prev: p.last}
			}
			next[k] = p
		}
		row, next = next, row
	}

	best := row[0]
	for _, p := range row {
		if p.cheaperThan(best) {
			best = p
		}
	}
	r := best.last
	for i := s.end - 1; i >= s.start; i-- {
		if i < r.from {
			r = r.prev
		}
		a.indexes[i] = i + r.passed
	}
}

// A pairing is one way to pair a prefix of the lines, with its cost.
type pairing struct {
	edits, distance int
	shift           int // of its last pair
	last            *run
}

// A run is a stretch of pairs with no line passed over between them.
type run struct {
	from, passed int
	prev         *run
}

func (p pairing) cheaperThan(q pairing) bool {
	return p.edits < q.edits || p.edits == q.edits && p.distance < q.distance
}

// extend adds the cost of one more pair. A shift that other code has had too
// takes no further edit, though an unchanged one is likelier still.
func (p pairing) extend(shift, miss int) pairing {
	if shift == p.shift {
		return p
	}
	if miss != 0 {
		p.edits++
	}
	p.distance += max(1, min(miss, distance(shift, p.shift)))
	p.shift = shift
	return p
}

func distance(a, b int) int { return max(a-b, b-a) }
