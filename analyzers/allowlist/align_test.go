package allowlist

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func noOtherCode(_, _ int) int { return math.MaxInt }

// fewestEdits tries every pairing of few with many that keeps their order.
func fewestEdits(few, many []int, shift int) int {
	if len(few) == 0 {
		return 0
	}
	fewest := math.MaxInt
	for i := range len(many) - len(few) + 1 {
		next := many[i] - few[0]
		edits := fewestEdits(few[1:], many[i+1:], next)
		if next != shift {
			edits++
		}
		fewest = min(fewest, edits)
	}
	return fewest
}

func TestAlignNeedsTheFewestEdits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		many := random.Perm(20)[:1+random.IntN(8)]
		few := make([]int, random.IntN(len(many)+1))
		for i := range few {
			few[i] = random.IntN(20) // a copied entry repeats its line number
		}
		slices.Sort(few)
		slices.Sort(many)

		indexes := align(few, many, noOtherCode)
		var paired []int
		for _, i := range indexes {
			paired = append(paired, many[i])
		}
		if !slices.IsSorted(indexes) || len(slices.Compact(slices.Clone(indexes))) != len(few) {
			t.Fatalf("align(%v, %v) = %v, want one increasing index for each", few, many, indexes)
		}
		if got, want := fewestEdits(few, paired, 0), fewestEdits(few, many, 0); got != want {
			t.Fatalf("align(%v, %v) = %v takes %d edits, want %d", few, many, indexes, got, want)
		}
	}
}

func TestAlign(t *testing.T) {
	for name, tt := range map[string]struct{ few, many, want []int }{
		"added below":               {[]int{10, 20}, []int{10, 20, 30}, []int{0, 1}},
		"added above, all shifted":  {[]int{10, 20}, []int{9, 15, 25}, []int{1, 2}},
		"added between, after edit": {[]int{10, 20}, []int{50, 55, 60}, []int{0, 2}},
		"the nearest breaks a tie":  {[]int{40}, []int{10, 42, 70}, []int{1}},
	} {
		if got := align(tt.few, tt.many, noOtherCode); !slices.Equal(got, tt.want) {
			t.Errorf("%s: align(%v, %v) = %v, want %v", name, tt.few, tt.many, got, tt.want)
		}
	}
}

// Thousands of new lines, in a block and scattered, are too many to search.
func TestAlignRecognizesLinesAmongThousands(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var few, many, want []int
	line, shift := 0, 0
	for i := range 20_000 {
		added := 0
		switch {
		case i == 3000:
			added = 5000
		case i%100 == 50:
			added = 1
		}
		for range added {
			many = append(many, line+shift+1)
			shift += 10 + random.IntN(9)
		}
		line += 2 + random.IntN(9)
		want = append(want, len(many))
		few = append(few, line)
		many = append(many, line+shift)
	}
	got := align(few, many, noOtherCode)
	wrong := 0
	for i := range want {
		if got[i] != want[i] {
			wrong++
		}
	}
	// A cut right beside a new line may take the one for the other.
	if wrong > 10 {
		t.Errorf("%d of %d lines are paired wrongly, want at most 10", wrong, len(want))
	}
}
