package routefile

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"
)

// maxSize bounds a route file, whose YAML takes many times that in memory.
const maxSize = 1 << 20

// Read returns the content of a route file, unless that is too large to be one.
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s: it is over 1 MiB, the limit for a route file", path)
	}
	return data, err
}

// lookalikes are what YAML stumbles over without naming it.
var lookalikes = []struct {
	line  *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`^ *\t\s*[^\s#]`), "is indented with a tab; use spaces"},
	{regexp.MustCompile(`^[ -]*(\w+:)?\x{a0}`), "has a no-break space; use a plain one"},
	{regexp.MustCompile("^```"), "is a Markdown fence; remove it"},
	{regexp.MustCompile(`\x00`), "has a zero byte; save the file as UTF-8"},
}

// syntaxError adds the likely cause to an error of the YAML decoder.
func syntaxError(name string, data []byte, err error) error {
	for i, line := range linesOf(data) {
		for _, l := range lookalikes {
			if l.line.MatchString(line) {
				return fmt.Errorf("%s: %w (line %d %s)", name, err, i+1, l.cause)
			}
		}
	}
	return fmt.Errorf("%s: %w", name, err)
}

// linesOf returns the lines of a file in UTF-8, and none of any other.
func linesOf(data []byte) []string {
	if !utf8.Valid(data) {
		return nil
	}
	return strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n")
}
