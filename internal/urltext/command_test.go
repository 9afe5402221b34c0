package urltext

import (
	"slices"
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	for command, want := range map[string][]string{
		" sub  -t a/#?%zz ":      {"sub", "-t", "a/#?%zz"},
		`a '' "b 'c'" d'e |'f`:   {"a", "", "b 'c'", "de |f"},
		`C:\bin\pub.exe $HOME *`: {`C:\bin\pub.exe`, "$HOME", "*"},
	} {
		u, err := Parse("exec:" + command)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Words(u.Opaque); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gives %q, %v; want %q", command, got, err, want)
		}
	}
	for command, want := range map[string]string{" ": "empty", "'' a": "empty", "a 'b": "not closed", "a | b": "no shell", "a >b": "no shell"} {
		if _, err := Words(command); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v; want %q", command, err, want)
		}
	}
}

func TestAQuotedValueStaysInItsWord(t *testing.T) {
	const value = `it's "a" b; c`
	for _, quote := range []string{"", "'", `"`} {
		start := "pub --password=" + quote
		got, err := Words(start + QuoteAfter(start, value) + quote + " -l")
		if want := []string{"pub", "--password=" + value, "-l"}; err != nil || !slices.Equal(got, want) {
			t.Errorf("within %q, the words are %q, %v", quote, got, err)
		}
	}
}

func TestOnlyTheProgramIsShown(t *testing.T) {
	for text, want := range map[string]string{"exec:pub -P secret": "exec:pub", "EXEC:'pub -P secret": "exec:", "exec:TOKEN=secret pub": "exec:", "exec:'pub -P secret'": "exec:"} {
		if got := Show(text); got != want {
			t.Errorf("%s is shown as %s; want %s", text, got, want)
		}
	}
}
