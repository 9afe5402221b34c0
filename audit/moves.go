package audit

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/allowlist"
	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// A listedFile is a file as one list knows it.
type listedFile struct {
	list listRef
	path string // from the top root
}

// A route is a way that code may have moved.
type route struct{ from, to listedFile }

// possible reports whether a justification still holds at the route's end.
// What excused a sleep in a test excuses no wait in another, production file.
func (r route) possible() bool {
	return r.from.path == r.to.path || r.from.list.kind != policy.Test || r.to.list.kind == policy.Test
}

// A piece is one piece of code, in the files that have lost it and gained it.
type piece struct {
	lost   map[listedFile][]*Stale
	gained map[listedFile][]*Finding
}

// mostRoutes bounds the work for code that hundreds of files have lost and gained.
const mostRoutes = 40_000

// routes returns the ways that the piece may have moved. Beyond mostRoutes,
// these are only the ones between files of one name, as when a folder is renamed.
func (p piece) routes() (routes []route) {
	group := func(listedFile) string { return "" }
	if len(p.lost)*len(p.gained) > mostRoutes {
		group = func(f listedFile) string { return path.Base(f.path) }
	}
	ends := map[string][]listedFile{}
	for to := range p.gained {
		ends[group(to)] = append(ends[group(to)], to)
	}
	for from := range p.lost {
		for _, to := range ends[group(from)] {
			if r := (route{from, to}); r.possible() {
				routes = append(routes, r)
			}
		}
	}
	return routes
}

// A tracer pairs stale entries with the findings that their code has become.
type tracer struct {
	shared map[route]int // how many pieces may have taken each route
	taken  map[*Finding]bool
}

// traceMoves sets [Stale.MovedTo].
func (r *Result) traceMoves() {
	if len(r.Stale) == 0 {
		return
	}
	pieces := r.pieces()
	t := tracer{shared: map[route]int{}, taken: map[*Finding]bool{}}
	for _, p := range pieces {
		for _, way := range p.routes() {
			t.shared[way]++
		}
	}
	for _, key := range slices.Sorted(maps.Keys(pieces)) {
		t.trace(pieces[key])
	}
}

// pieces returns the code of the stale entries, by its key.
func (r *Result) pieces() map[string]piece {
	pieces := map[string]piece{}
	for i := range r.Stale {
		s := &r.Stale[i]
		key := allowlist.Key(s.Code)
		if _, ok := pieces[key]; !ok {
			pieces[key] = piece{map[listedFile][]*Stale{}, map[listedFile][]*Finding{}}
		}
		from := listedFile{s.list, s.Path}
		pieces[key].lost[from] = append(pieces[key].lost[from], s)
	}
	for _, f := range perSite(r.Findings) {
		if f.Entry != nil {
			continue
		}
		to := listedFile{f.list, f.File}
		for _, key := range f.Keys() {
			if p, ok := pieces[key]; ok {
				p.gained[to] = append(p.gained[to], f)
			}
		}
	}
	return pieces
}

// likelihood is highest for a file that has only changed lists. Next counts
// how much code the two files share, then their name, then their folder.
func (t *tracer) likelihood(r route) int {
	if r.from.path == r.to.path {
		return 1 << 30
	}
	score := 4 * t.shared[r]
	if path.Base(r.from.path) == path.Base(r.to.path) {
		score += 2
	}
	if path.Dir(r.from.path) == path.Dir(r.to.path) {
		score++
	}
	return score
}

// A choice is one origin's routes of one likelihood.
type choice struct {
	from       listedFile
	likelihood int
}

// trace takes the likeliest routes of a piece first.
func (t *tracer) trace(p piece) {
	choices := map[choice][]listedFile{}
	for _, r := range p.routes() {
		c := choice{r.from, t.likelihood(r)}
		choices[c] = append(choices[c], r.to)
	}
	likeliestFirst := func(a, b choice) int {
		return cmp.Or(
			cmp.Compare(b.likelihood, a.likelihood),
			cmp.Compare(a.from.path, b.from.path),
			cmp.Compare(p.lost[a.from][0].List, p.lost[b.from][0].List),
		)
	}
	undecided := map[listedFile]bool{}
	for _, c := range slices.SortedFunc(maps.Keys(choices), likeliestFirst) {
		stale := slices.DeleteFunc(slices.Clone(p.lost[c.from]), func(s *Stale) bool { return s.MovedTo != nil })
		if len(stale) == 0 || undecided[c.from] {
			continue
		}
		var found []*Finding
		for _, to := range choices[c] {
			found = append(found, p.gained[to]...)
		}
		undecided[c.from] = !t.pair(stale, found)
	}
}

// pair gives stale entries the findings that are still free. It refuses to
// guess among several files that have more of them than there are entries.
func (t *tracer) pair(stale []*Stale, found []*Finding) bool {
	found = slices.DeleteFunc(found, func(f *Finding) bool { return t.taken[f] })
	slices.SortStableFunc(found, func(a, b *Finding) int { return cmp.Compare(a.File, b.File) })
	if len(found) > len(stale) && found[0].File != found[len(found)-1].File {
		return false
	}

	var entries []*allowlist.Entry
	staleOf := map[*allowlist.Entry]*Stale{}
	for _, s := range stale {
		entries = append(entries, s.Entry)
		staleOf[s.Entry] = s
	}
	// Matching wants one file, so each file's lines are counted on from the last's.
	var sites []allowlist.Site
	offset := 0
	for i, f := range found {
		if i > 0 && f.File != found[i-1].File {
			offset = sites[i-1].Line
		}
		site := f.Site
		site.Line += offset
		sites = append(sites, site)
	}
	for i, e := range allowlist.Match(entries, sites) {
		if e != nil {
			staleOf[e].MovedTo = found[i]
			t.taken[found[i]] = true
		}
	}
	return true
}
