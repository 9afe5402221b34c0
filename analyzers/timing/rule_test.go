package timing_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing"
)

// broken returns the rules that the declarations break, with every rule enabled.
func broken(t *testing.T, kind policy.Kind, decls string) (rules []string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{policy.ConfigFile: {Data: []byte("enable: [hardcoded-duration, wall-clock]")}}); err != nil {
		t.Fatal(err)
	}
	name := "p.go"
	if kind == policy.Test {
		name = "p_test.go"
	}
	files, err := timing.CheckPackage(dir, map[string][]byte{name: []byte("package p\nimport (\"context\"; \"time\"; \"github.com/bridgectl/bridgectl/clock\")\n" + decls)})
	if err != nil || len(files) != 1 || files[0].Err != nil {
		t.Fatalf("%s: got %+v and %v, want one verdict", filepath.Join(dir, name), files, err)
	}
	for _, f := range files[0].Findings {
		rules = append(rules, f.Rule.Name)
	}
	return rules
}

func TestBeforeAndAfter(t *testing.T) {
	const function = "func f(ctx context.Context, clk clock.Clock) error {\n%s\n}"
	for _, r := range timing.Rules() {
		if got := broken(t, r.Applies, fmt.Sprintf(function, r.Before)); !slices.Equal(got, []string{r.Name}) {
			t.Errorf("Before of %s breaks %v", r.Name, got)
		}
		if got := broken(t, r.Applies, fmt.Sprintf(function, r.After)); got != nil {
			t.Errorf("After of %s breaks %v", r.Name, got)
		}
	}
}

// everyPair fills in a format with each pair of numbers below n.
func everyPair(n int, format string) string {
	var b strings.Builder
	for i := range n * n {
		fmt.Fprintf(&b, format, i/n, i%n)
	}
	return b.String()
}

func TestCodeThatDoesNotBuild(t *testing.T) {
	const n = 16 // too many to try every path among them
	var embedding, variables, doubling string
	for i := range n {
		embedding += fmt.Sprintf("type T%d struct {\n", i)
		for j := range n {
			embedding += fmt.Sprintf("*T%d\n", j)
		}
		embedding += "}\n"
		variables += fmt.Sprintf("var v%d missing\n", i)
	}
	for i := range 4 * n {
		doubling += fmt.Sprintf("const c%d = c%d * c%[2]d\n", i+1, i)
	}
	for name, decls := range map[string]string{
		"cyclic types":       "type A B; type B A; type P *P; func f(a A, p P) { <-a.C; a.Sleep(d); <-p.x.C }",
		"cyclic variables":   "var a = b; var b = a; var c = c.C; var e = e(); func f() { <-a.C; <-b; <-c; e.Sleep(d) }",
		"cyclic constants":   "const a = b; const b = a; func f(c Clock) { c.After(a) }",
		"cyclic results":     "var v = g(); func g() <-chan time.Time { return v }; var s, r = s; func f() { s(); r.Sleep() }",
		"cyclic constraint":  "func f[T T](x T) { x.Sleep(d); <-x.C }",
		"wrong arity":        "func g() {}; func f(c Clock) { a, b, e := g(); <-a.C; <-e.C; c.Sleep(); <-new().C; <-b.After() }",
		"odd receivers":      "func () a() { <-x.C }; func (a, b []T) c() { <-a.C }; func g()",
		"odd selects":        "func f() { select { case g(): case x = y: case -z.C: }; select {} }",
		"mutual embedding":   embedding + "func f(x T0) { <-x.C; x.Sleep(d); <-x.y.C }",
		"mutual assignment":  variables + "func f() {\n" + everyPair(n, "v%d = v%d\n") + "<-v0.C }",
		"doubling constants": "const c0 = 3\n" + doubling + "func f(c Clock) { c.After(d + c64); c.After(c64 + d) }",
	} {
		t.Run(name, func(t *testing.T) {
			got := broken(t, policy.Production, decls+"\nfunc last() { time.NewTimer(d) }")
			if !slices.Equal(got, []string{"raw-wait"}) {
				t.Errorf("got %v, want only the raw wait that follows", got)
			}
		})
	}
}
