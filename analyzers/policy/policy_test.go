package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

var known = Terms{Rules: []string{"raw-wait", "wall-clock"}, Calls: []string{"time.After"}}

func TestFindRoot(t *testing.T) {
	for name, tt := range map[string]struct{ files, want string }{
		"nearest list":            {"audit/timing.yaml a/audit/timing-allowlist.txt", "a"},
		"test list":               {".git/HEAD a/b/audit/test-timing-allowlist.txt", "a/b"},
		"config before module":    {"audit/timing.yaml a/go.mod", "."},
		"repository over module":  {".git/HEAD a/go.mod", "."},
		"stops at the repository": {"audit/timing.yaml a/.git/HEAD", "a"},
		"worktree":                {"a/.git", "a"},
		"nearest module":          {"go.mod a/go.mod", "a"},
		"package named audit":     {"go.mod a/audit/audit.go", "."},
		"program named audit":     {"go.mod a/audit", "."},
		"nothing":                 {"", "a/b"},
	} {
		t.Run(name, func(t *testing.T) {
			tree := fstest.MapFS{"a/b/code.go": {}}
			for file := range strings.FieldsSeq(tt.files) {
				tree[file] = &fstest.MapFile{}
			}
			top, err := Resolve(t.TempDir())
			if err == nil {
				err = os.CopyFS(top, tree)
			}
			if err != nil {
				t.Fatal(err)
			}
			if got, want := FindRoot(filepath.Join(top, "a", "b")), filepath.Join(top, tt.want); got != want {
				t.Errorf("root %s, want %s", got, want)
			}
		})
	}
}

func TestKind(t *testing.T) {
	for _, tt := range []struct {
		config, path string
		want         Kind
	}{
		{"", "a/clock/b/c.go", Clock},
		{"", "clock/c_test.go", Test},
		{"", "clock.go", Production},
		{"", "a/vendor/c.go", Skipped},
		{"clock: [tick/real.go]", "tick/real.go", Clock},
		{"clock: [tick/real.go]", "clock/c.go", Production},
		{"clock: []", "clock/c.go", Production},
		{"tests: ['**/*_fixture.go']", "a/b_fixture.go", Test},
		{"tests: [clock]", "clock/c.go", Test},
		{"exclude: [gen]", "gen/a/c_test.go", Skipped},
		{"exclude: [gen]", "a/gen/c.go", Production},
		{"exclude: [gen]", "general/c.go", Production},
		{"exclude: [./gen/]", "gen/c.go", Skipped},
		{"exclude: [/gen]", "gen/c.go", Skipped},
		{"exclude: [./gen/...]", "gen/c.go", Skipped},
		{`exclude: [a\gen]`, "a/gen/c.go", Skipped},
		{"\uFEFF---\r\nexclude:\r\n- gen\r\n---\r\n", "gen/c.go", Skipped},
	} {
		c, err := parseConfig("f", []byte(tt.config), known)
		if got := (&Policy{config: c}).Kind(tt.path); err != nil || got != tt.want {
			t.Errorf("with %q, %s is of kind %d (error %v), want %d", tt.config, tt.path, got, err, tt.want)
		}
	}
}

func TestBadConfig(t *testing.T) {
	for text, want := range map[string]string{
		"Strict: true":                             `f:1: unknown key "Strict"`,
		"strict: true\nstrict: false":              `f:2: the key "strict" is repeated`,
		"libraries: example.com/a":                 "f:1: want keys and values",
		"libraries: [a]":                           "want keys and values",
		"libraries:\n- imports: [a]":               `f:2: unknown key "imports"; the keys here are bubbles, declare, `,
		"libraries:\n- declare: [a]":               "f:2: want a single value",
		"libraries:\n-\n":                          "f:2: a library needs at least one path",
		"strict: true\nlibraries:\n- waits: [Do]":  "f:3: ",
		"strict: maybe":                            "f:1: want true or false",
		"exclude:\n- !gen":                         "YAML reads ! as a tag",
		"exclude:\n\t- gen":                        "line 2 is indented with a tab",
		"enable: [wallclock]":                      `unknown rule "wallclock"`,
		"enable: [raw-wait]\ndisable: [raw-wait]":  "both enabled and disabled",
		"allow: [time.after]":                      `unknown call "time.after"; the calls are time.After`,
		"exclude: ['[a']":                          "not a valid glob",
		"exclude: [gen, '!gen/keep']":              "would match nothing",
		"tests: [./...]":                           "would match nothing",
		"tests: [../e2e]":                          "would match nothing",
		"enable: [wall-clock]\n---\nenable: []\n":  "more follows the first",
		"strict: true\n---\n---\nstrict: false \n": "more follows the first",
	} {
		if _, err := parseConfig("f", []byte(text), known); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", text, err, want)
		}
	}
}

func TestInheritedConfig(t *testing.T) {
	top := t.TempDir()
	err := os.CopyFS(top, fstest.MapFS{
		ConfigFile:                        {Data: []byte("strict: true\nexclude: [gen, a/svc/old]\nclock: [a/svc/tick, b]")},
		"a/svc/" + ProductionList:         {},
		"b/svc/" + ProductionList:         {},
		"own/" + ConfigFile:               {},
		"own/svc/" + TestList:             {},
		"submodule/.git":                  {},
		"submodule/svc/" + ProductionList: {},
	})
	if err != nil {
		t.Fatal(err)
	}
	policyOf := func(root string) *Policy {
		p, err := Load(filepath.Join(top, root), known)
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	for root, want := range map[string]bool{"a/svc": true, "own": false, "own/svc": false, "submodule": false, "submodule/svc": false} {
		if got := policyOf(root).Strict(); got != want {
			t.Errorf("%s is strict: %t, want %t", root, got, want)
		}
	}
	for file, want := range map[string]Kind{"gen/a.go": Production, "old/a.go": Skipped, "tick/a.go": Clock} {
		if got := policyOf("a/svc").Kind(file); got != want {
			t.Errorf("a/svc/%s is of kind %d, want %d", file, got, want)
		}
	}
	for root, want := range map[string]string{"a/svc": "tick", "b/svc": "."} {
		if got, _ := policyOf(root).ClockPath("tick/a.go"); got != want {
			t.Errorf("the Clock of %s is %q, want %q", root, got, want)
		}
	}
}
