package catalog_test

import (
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/analyzers/internal/catalog"
)

func check(t *testing.T, entry string) error {
	t.Helper()
	var library *catalog.Library
	if err := yaml.Unmarshal([]byte(entry), &library); err != nil {
		t.Fatal(err)
	}
	return library.Check()
}

func TestCheckAccepts(t *testing.T) {
	entries := map[string]string{
		"an undeclared function":  `{import: [a.test/nap], waits: [Nap]}`,
		"a pointer's method":      `{import: [a.test/nap], waits: [T.Nap], declare: "func (t *T) Nap(); type T struct{}"}`,
		"an interface's method":   `{import: [a.test/nap], waits: [T.Nap], declare: "type T interface{ Other; Nap() }"}`,
		"a generic type's method": `{import: [a.test/nap], waits: [T.Nap], declare: "type T[K, V any] struct{}; func (*T[K, V]) Nap()"}`,
		"an import":               `{import: [a.test/nap], declare: "import \"testing\"\nfunc Run(*testing.T)"}`,
		"a given package name":    `{import: [a.test/9lives], package: lives}`,
	}
	for name, entry := range entries {
		if err := check(t, entry); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCheckRejects(t *testing.T) {
	const undeclared = "declare has no type T with a method Nap: declare both, or write Nap alone for a function"
	tests := []struct{ entry, want string }{
		{`null`, "a library needs at least one path under import"},
		{`{waits: [Nap]}`, "a library needs at least one path under import"},
		{`{import: [a.test/nap, ""]}`, "a library has an empty path under import"},
		{`{import: [a.test/9lives]}`, `library a.test/9lives: "9lives" cannot be the name of a package: give the name under package`},
		{`{import: [nap], declare: "fun Nap()"}`, "library nap: line 1 of declare: expected declaration, found fun"},
		{`{import: [nap], declare: "type T int\n\nfun Nap()"}`, "library nap: line 3 of declare: expected declaration, found fun"},
		{`{import: [nap], waits: ["(*T).Nap"]}`, `library nap: waits: "(*T).Nap" is neither Name nor Type.Name`},
		{`{import: [nap], waits: [""]}`, `library nap: waits: "" is neither Name nor Type.Name`},
		{`{import: [nap], waits: [T.Nap]}`, "library nap: waits: " + undeclared},
		{`{import: [nap], endless: [T.Nap], declare: "type T int; func Nap()"}`, "library nap: endless: " + undeclared},
		{`{import: [nap], real: [T.Nap], declare: "func (T) Nap()"}`, "library nap: real: " + undeclared},
		{`{import: [nap], bubbles: [T.Nap], declare: "type T int; type U int; func (U) Nap()"}`, "library nap: bubbles: " + undeclared},
	}
	for _, test := range tests {
		err := check(t, test.entry)
		if err == nil || err.Error() != test.want {
			t.Errorf("%s:\n got %v\nwant %s", test.entry, err, test.want)
		}
	}
}
