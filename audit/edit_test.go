package audit_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/analyzers/allowlist"
	"github.com/bridgectl/bridgectl/audit"
)

// A sleeper is a module whose test files hold nothing but sleeps.
type sleeper struct {
	*testing.T
	root  string
	rand  *rand.Rand
	files [2][]int // how long each sleep is
}

func (s *sleeper) put(path string, data []byte) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		s.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o666); err != nil {
		s.Fatal(err)
	}
}

// layOut lays the sleeps out anew, with random gaps, indents and line breaks.
func (s *sleeper) layOut() {
	forms := []string{"time.Sleep(%d)\n", "\n\n\ttime.Sleep( %d ) // settle\n", "  time.Sleep(\n%d,\n)\n"}
	for i, sleeps := range s.files {
		src := []byte("package p\nimport \"time\"\nfunc _() {\n")
		for _, n := range sleeps {
			src = fmt.Appendf(src, forms[s.rand.IntN(len(forms))], n)
		}
		s.put(filepath.Join(s.root, fmt.Sprintf("f%d_test.go", i)), append(src, "}\n"...))
	}
}

func (s *sleeper) expect(findings, stale int) *audit.Result {
	s.Helper()
	r, err := audit.Run(audit.Options{Paths: []string{s.root}})
	if err != nil {
		s.Fatal(err)
	}
	if r.Sure() != nil || len(r.Findings) != findings || len(r.Stale) != stale {
		s.Fatalf("%d findings, %d stale, %v; want %d and %d", len(r.Findings), len(r.Stale), r.Sure(), findings, stale)
	}
	return r
}

func (s *sleeper) save(changes []audit.ListChange, err error) int {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
	for _, c := range changes {
		s.put(c.Path, c.Data)
	}
	return len(changes)
}

// shake moves, duplicates, edits and deletes sleeps, and returns how many each
// file has gained and lost of each length.
func (s *sleeper) shake() (gained, lost int) {
	balance := map[[2]int]int{}
	for range s.rand.IntN(5) {
		from, to := s.rand.IntN(2), s.rand.IntN(2)
		if len(s.files[from]) == 0 {
			continue
		}
		at := s.rand.IntN(len(s.files[from]))
		n := s.files[from][at]
		const duplicate, edit, remove = 0, 1, 2 // and else a move
		op := s.rand.IntN(5)
		if op != duplicate {
			s.files[from] = slices.Delete(s.files[from], at, at+1)
			balance[[2]int{from, n}]--
		}
		if op == edit {
			n++
		}
		if op != remove {
			s.files[to] = slices.Insert(s.files[to], s.rand.IntN(len(s.files[to])+1), n)
			balance[[2]int{to, n}]++
		}
	}
	s.layOut()
	for _, n := range balance {
		gained, lost = gained+max(n, 0), lost+max(-n, 0)
	}
	return gained, lost
}

func TestVerdictAfterBaseline(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := &sleeper{t, t.TempDir(), rand.New(rand.NewPCG(seed, 0)), [2][]int{{1, 1, 2, 1, 3}, {1, 2, 2}}}
			s.put(filepath.Join(s.root, "go.mod"), []byte("module m\n"))
			s.layOut()
			s.save(s.expect(8, 0).Baseline())
			for range 3 {
				gained, lost := s.shake()
				r := s.expect(gained, lost)
				if gained > 0 {
					r = s.allowOne(r, &r.Findings[s.rand.IntN(gained)])
				}
				s.save(r.Baseline())
				s.save(s.expect(0, lost).Prune())
				r = s.expect(0, 0)
				if s.save(r.Baseline())+s.save(r.Prune()) > 0 {
					t.Fatal("a second run changed a list")
				}
			}
		})
	}
}

// allowOne checks that a justification lands on its own line, and that every
// other stays on its own. It returns the next result.
func (s *sleeper) allowOne(before *audit.Result, f *audit.Finding) *audit.Result {
	j := allowlist.Justification{Class: "REVIEWED", Reason: fmt.Sprint("line ", f.Line)}
	changes, err := audit.Allow(filepath.Join(s.root, f.File), f.Line, j)
	if err != nil && strings.Contains(err.Error(), "run `allowlist baseline") {
		s.save(before.Baseline())
		before = s.expect(0, len(before.Stale))
		changes, err = audit.Allow(filepath.Join(s.root, f.File), f.Line, j)
	}
	s.save(changes, err)

	after := s.expect(max(0, len(before.Findings)-1), len(before.Stale))
	want := justifications(before)
	want[fmt.Sprint(f.File, ":", f.Line)] = j
	if got := justifications(after); !maps.Equal(got, want) {
		s.Fatalf("justifications %v, want %v", got, want)
	}
	return after
}

func justifications(r *audit.Result) map[string]allowlist.Justification {
	byLine := map[string]allowlist.Justification{}
	for _, f := range r.Allowed {
		byLine[fmt.Sprint(f.File, ":", f.Line)] = f.Entry.Justification
	}
	return byLine
}

func TestPruneFollowsHundredsOfFilesToARenamedFolder(t *testing.T) {
	const files = 250
	s := &sleeper{T: t, root: t.TempDir()}
	s.put(filepath.Join(s.root, "go.mod"), []byte("module m\n"))
	for i := range files {
		s.put(filepath.Join(s.root, "old", fmt.Sprint(i, "_test.go")), []byte("package p\nimport \"time\"\nfunc _() { time.Sleep(1) }\n"))
	}
	s.save(s.expect(files, 0).Baseline())
	if err := os.Rename(filepath.Join(s.root, "old"), filepath.Join(s.root, "new")); err != nil {
		t.Fatal(err)
	}
	s.save(s.expect(files, files).Prune())
	s.expect(0, 0)
}
