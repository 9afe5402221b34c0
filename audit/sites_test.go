package audit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bridgectl/bridgectl/analyzers/allowlist"
	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing"
)

const (
	timerCase = "case <-time.After(d):"
	allCases  = "select { case <-work: case <-time.After(d): }"
)

// resultOf returns the result for a production file a.go with one finding at
// each site. A site may be given twice.
func resultOf(t *testing.T, list string, sites ...allowlist.Site) *Result {
	t.Helper()
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{policy.ProductionList: {Data: []byte(list)}}); err != nil {
		t.Fatal(err)
	}
	p, err := timing.LoadPolicy(root)
	if err != nil {
		t.Fatal(err)
	}
	v := verdict{File: timing.File{Path: "a.go", Kind: policy.Production}, policy: p, rel: "a.go"}
	for _, site := range sites {
		v.Findings = append(v.Findings, timing.Finding{Rule: timing.RawWait, Site: site})
	}
	entries, _ := p.List(policy.Production)
	entryOf := map[allowlist.Site]*allowlist.Entry{}
	for i, e := range entries.Match("a.go", v.sites()) {
		entryOf[v.sites()[i]] = e
	}
	for i, site := range sites {
		v.Findings[i].Entry = entryOf[site]
		v.Findings[i].Allowed = entryOf[site] != nil
	}
	w := walker{
		opts: Options{Only: policy.Production}, top: p, targets: pathSet{root: true},
		policies: []*policy.Policy{p}, verdicts: []verdict{v},
	}
	return w.result()
}

func TestEditsOfSelects(t *testing.T) {
	line := allowlist.Site{Line: 5, Code: timerCase}
	beside := allowlist.Site{Line: 5, Code: allCases, Select: true}
	alone := allowlist.Site{Line: 5, Code: allCases, FirstLine: timerCase, Select: true}
	add := func(r *Result) ([]ListChange, error) {
		return r.allowLine("a.go", 5, allowlist.Justification{Class: "NEW", Reason: "y"})
	}
	for name, tt := range map[string]struct {
		edit       func(*Result) ([]ListChange, error)
		sites      []allowlist.Site
		list, want string
	}{
		"baseline makes an entry for each site": {
			(*Result).Baseline,
			[]allowlist.Site{line, beside, line},
			"#\n",
			"#\n\n# BASELINE: " + baseline.Reason + "\na.go:5:CASE\na.go:5:SELECT\n\n",
		},
		"add covers every site of the line": {
			add,
			[]allowlist.Site{line, beside},
			"a.go:2:CASE // OLD: x\n",
			"a.go:2:CASE // NEW: y\na.go:5:SELECT // NEW: y\n",
		},
		"prune completes the entry of a select": {
			(*Result).Prune,
			[]allowlist.Site{alone, {Line: 9, Code: "f(1)", FirstLine: "f("}},
			"# OLD: x\na.go:2:\tCASE // note\na.go:3:f(\n",
			"# OLD: x\na.go:2:\tSELECT // note\na.go:3:f(\n",
		},
		"prune moves both entries of a line": {
			(*Result).Prune,
			[]allowlist.Site{line, beside},
			"b.go:2:SELECT // B: x\nb.go:2:CASE // A: x\n",
			"a.go:5:SELECT // B: x\na.go:5:CASE // A: x\n",
		},
		"prune moves one entry to a site that two would match": {
			(*Result).Prune,
			[]allowlist.Site{alone, alone},
			"b.go:2:CASE // A: x\nb.go:7:SELECT // A: x\n",
			"a.go:5:SELECT // A: x\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			spell := strings.NewReplacer("CASE", timerCase, "SELECT", allCases).Replace
			r := resultOf(t, spell(tt.list), tt.sites...)
			changes, err := tt.edit(r)
			if err != nil || len(changes) != 1 || changes[0].Path != filepath.Join(r.Root, policy.ProductionList) {
				t.Fatalf("changes %v, %v; want one, of the production list", changes, err)
			}
			if got := string(changes[0].Data); got != spell(tt.want) {
				t.Errorf("the list became %q, want %q", got, spell(tt.want))
			}
		})
	}
}

func TestAllowRefusesALineThatNoNumberSinglesOut(t *testing.T) {
	var sites []allowlist.Site
	for _, line := range []int{110, 143, 160, 200, 210} {
		sites = append(sites, allowlist.Site{Line: line, Code: "f()"})
	}
	r := resultOf(t, "a.go:10:f()\na.go:20:f()\na.go:30:f()\n", sites...)
	_, err := r.allowLine("a.go", 160, baseline)
	if err == nil || !strings.Contains(err.Error(), "could be taken for that of an identical line") {
		t.Errorf("error %v, want a refusal", err)
	}
}
