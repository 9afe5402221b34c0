package allowlist

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func parse(t *testing.T, text string) *List {
	t.Helper()
	l, err := Parse("list", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestParseListsAsSaved(t *testing.T) {
	const plain = "# SYNC: café\na/b.go:7:time.Sleep(d)\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	if err != nil {
		t.Fatal(err)
	}
	want := Entry{ListLine: 2, File: "a/b.go", Line: 7, Code: "time.Sleep(d)", Justification: Justification{"SYNC", "café"}, Headed: true}
	for name, text := range map[string]string{
		"plain":           plain,
		"no last newline": strings.TrimSpace(plain),
		"CRLF":            strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(plain, "\n", "\r"),
		"BOM":             "\uFEFF" + plain,
		"joined files":    strings.Replace(plain, "a/", "\uFEFFa/", 1),
		"UTF-16":          utf16,
		"dot and tabs":    "#SYNC:café\n./a/b.go:7:\t\ttime.Sleep(d)\t\n",
		"backslashes":     strings.Replace(plain, "a/", `.\a\`, 1),
		"indented":        "  ## SYNC: café \n  a/b.go:7: time.Sleep(d)\n \n",
	} {
		t.Run(name, func(t *testing.T) {
			if got := parse(t, text).Entries; len(got) != 1 || *got[0] != want {
				t.Errorf("%d entries from %q, want only %+v", len(got), text, want)
			}
		})
	}
}

func TestClassOfLastEntry(t *testing.T) {
	for text, want := range map[string]string{
		"a.go:1:f()":                                    "",
		"a.go:1:f() // NEGATIVE: why":                   "NEGATIVE",
		"a.go:1:f()//X:why":                             "X",
		"a.go:1:f() // settle // SYNC: why":             "SYNC",
		"a.go:1:f() // sync: why":                       "",
		"a.go:1:f() // SYNC:":                           "",
		"a.go:1:f() // see http://HOST:80":              "",
		`a.go:1:f(" // SYNC: why")`:                     "",
		"# SYNC: why\n# more\na.go:1:f()\na.go:2:f()":   "SYNC",
		"# SYNC: why\n \t\na.go:1:f()":                  "",
		"# SYNC: why\n# OTHER: why\na.go:1:f()":         "OTHER",
		"# SYNC: why\na.go:1:f() // OTHER: why":         "OTHER",
		"a.go:1:f() // SYNC: why\na.go:2:f()":           "",
		"# a.go:1:f() // SYNC: why\na.go:2:f()":         "",
		"# path:line:code // CLASS: reason\na.go:2:f()": "",
	} {
		entries := parse(t, text).Entries
		if got := entries[len(entries)-1].Class; got != want {
			t.Errorf("%q: class %q, want %q", text, got, want)
		}
	}
}

func TestParseNamesEveryBadLine(t *testing.T) {
	for line, want := range map[string]string{
		"a.go:7":               "the entry has no code",
		"a.go:7:\t":            "the entry has no code",
		"a.go:7: // SYNC: why": "the entry has no code",
		"a.go:f()":             "not an entry",
		"<<<<<<< HEAD":         "not an entry",
		"/src/a.go:7:f()":      "/src/a.go is outside the root",
		"../a.go:7:f()":        "../a.go is outside the root",
		`C:\a.go:7:f()`:        `C:\a.go is outside the root`,
		"a.go:9999999999:f()":  "line number 9999999999 is out of range",
	} {
		_, err := Parse("list", []byte(line+"\na.go:1:f()\n"+line))
		if err == nil || !strings.Contains(err.Error(), "list:1: "+want) || !strings.Contains(err.Error(), "list:3: "+want) {
			t.Errorf("%q: error %v, want %q for lines 1 and 3", line, err, want)
		}
	}
}
