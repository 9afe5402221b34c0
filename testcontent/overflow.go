package testcontent

import "github.com/bridgectl/bridgectl/testcontent/internal/spool"

// InMemory is how many offenders of each kind, gaps and doubts [History.Verify]
// leaves in the fields of a report. The report's methods reach all of them.
const InMemory = 1000

// An overflow holds what follows the lists in a report's fields.
type overflow struct {
	offenders map[Kind]*spool.List[Offender]
	gaps      *spool.List[Gap]
	doubts    *spool.List[Doubt]
}

func newReport(file *spool.File) *Report {
	r := &Report{Offenders: map[Kind][]Offender{}}
	r.more = overflow{map[Kind]*spool.List[Offender]{}, spool.NewList[Gap](file), spool.NewList[Doubt](file)}
	for _, kind := range Kinds() {
		r.more.offenders[kind] = spool.NewList[Offender](file)
	}
	return r
}

// Count returns the number of offenders of a kind.
func (r *Report) Count(kind Kind) int { return len(r.Offenders[kind]) + r.more.offenders[kind].Len() }

// CountGaps returns the number of gaps.
func (r *Report) CountGaps() int { return len(r.Gaps) + r.more.gaps.Len() }

// CountDoubts returns the number of doubts.
func (r *Report) CountDoubts() int { return len(r.Doubts) + r.more.doubts.Len() }

// EachOffender calls f with every offender of a kind. An error is that of the temporary file.
func (r *Report) EachOffender(kind Kind, f func(Offender)) error {
	return each(r.Offenders[kind], r.more.offenders[kind], f)
}

// EachGap calls f with every gap. An error is that of the temporary file.
func (r *Report) EachGap(f func(Gap)) error { return each(r.Gaps, r.more.gaps, f) }

// EachDoubt calls f with every doubt. An error is that of the temporary file.
func (r *Report) EachDoubt(f func(Doubt)) error { return each(r.Doubts, r.more.doubts, f) }

func each[T any](first []T, rest *spool.List[T], f func(T)) error {
	for _, value := range first {
		f(value)
	}
	return rest.Each(f)
}

// appendUpTo appends to first while that is under the limit, and then to rest.
func appendUpTo[T any](limit int, first []T, rest *spool.List[T], value T) []T {
	if len(first) < limit {
		return append(first, value)
	}
	rest.Add(value)
	return first
}

func (v *verifier) offend(kind Kind, o Offender) {
	r := v.report
	r.Offenders[kind] = appendUpTo(v.inMemory, r.Offenders[kind], r.more.offenders[kind], o)
}

func (v *verifier) addGap(g Gap) {
	r := v.report
	r.Gaps = appendUpTo(v.inMemory, r.Gaps, r.more.gaps, g)
}

func (v *verifier) doubt(at Place, cause string) {
	r := v.report
	r.Doubts = appendUpTo(v.inMemory, r.Doubts, r.more.doubts, Doubt{at, cause})
}

func (v *verifier) count(kind Kind) int { return v.report.Count(kind) }
