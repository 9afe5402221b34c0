package allowlist

// align pairs each of the line numbers in few with one of those in many, in
// order, and returns the indexes into many. Both are sorted.
//
// An edit shifts every line below it alike, so the likeliest pairing is the
// one that takes the fewest edits to explain. Ties go to short shifts, judged
// pair by pair, which keeps the work for each pair constant.
func align(few, many []int) []int {
	if len(few) == 0 {
		return nil
	}
	// row[k] is the best pairing of few[:i+1] that passes over k of many.
	spare := len(many) - len(few)
	row, next := make([]pairing, spare+1), make([]pairing, spare+1)
	for k := range row {
		row[k] = pairing{}.then(0, k, many[k]-few[0])
	}
	for i := 1; i < len(few); i++ {
		cheapest, unshifted := 0, 0
		for k := range row {
			shift := many[i+k] - few[i]
			if row[k].cheaperThan(row[cheapest]) {
				cheapest = k
			}
			for unshifted < k && row[unshifted].shift < shift {
				unshifted++
			}
			from := row[unshifted]
			if row[cheapest].extend(shift).cheaperThan(from.extend(shift)) {
				from = row[cheapest]
			}
			next[k] = from.then(i, k, shift)
		}
		row, next = next, row
	}

	best := row[0]
	for _, p := range row {
		if p.cheaperThan(best) {
			best = p
		}
	}
	indexes := make([]int, len(few))
	for i, r := len(few)-1, best.last; i >= 0; i-- {
		if i < r.from {
			r = r.prev
		}
		indexes[i] = i + r.passed
	}
	return indexes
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

// extend adds the cost of one more pair.
func (p pairing) extend(shift int) pairing {
	if shift != p.shift {
		p.edits++
	}
	p.distance += max(shift-p.shift, p.shift-shift)
	p.shift = shift
	return p
}

// then pairs the i'th line with the one that is passed places further on.
func (p pairing) then(i, passed, shift int) pairing {
	p = p.extend(shift)
	if p.last == nil || p.last.passed != passed {
		p.last = &run{from: i, passed: passed, prev: p.last}
	}
	return p
}
