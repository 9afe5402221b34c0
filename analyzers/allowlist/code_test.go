package allowlist

import "testing"

func TestKey(t *testing.T) {
	for _, tt := range []struct {
		a, b string
		same bool
	}{
		{"f(1*x)", "\tf( 1 * x ) // why", true},
		{"f(a, b)", "f(\r\n\ta, /* first */\r\n\tb,\r\n)", true},
		{"f(1)", "f(10)", false},
		{`f("a b")`, `f("a  b")`, false},
		{`f("//a")`, `f("//b")`, false},
		{"x<-c", "x< -c", false},
		{"go f()", "gof()", false},
	} {
		if same := Key(tt.a) == Key(tt.b); same != tt.same {
			t.Errorf("%q and %q have the same key: %t, want %t", tt.a, tt.b, same, tt.same)
		}
	}
}

func TestFlattenMakesAnEntryThatMatches(t *testing.T) {
	for code, want := range map[string]string{
		"\tf(2*x, y) // why":           "f(2*x, y)",
		"f(\n\ta, // first\n\tb,\n)":   "f(a, b)",
		"f(a -/* apart */-b)":          "f(a - -b)",
		"f(`one\ntwo`)":                `f("one\ntwo")`,
		`f("http://host",` + "\n\td)":  `f("http://host", d)`,
		"if t := f(); <-t.C != zero {": "if t := f(); <-t.C != zero {",
	} {
		got := Flatten(code)
		if got != want {
			t.Errorf("Flatten(%q) = %q, want %q", code, got, want)
		}
		if parse(t, "a.go:1:"+got).Match("a.go", []Site{{Line: 1, Code: code}})[0] == nil {
			t.Errorf("the entry %q does not match %q", got, code)
		}
	}
}
