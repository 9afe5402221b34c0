package testcontent

// Reports are those of the branches of a fan-out, each of which is judged alone.
// A bridge with one target has one.
type Reports []*Report

// Verdict returns the worst of the branches' verdicts. With no branch, nothing was proven.
func (reports Reports) Verdict() Verdict {
	if len(reports) == 0 {
		return Inconclusive
	}
	verdict := Pass
	for _, r := range reports {
		verdict = worse(verdict, r.Verdict)
	}
	return verdict
}
