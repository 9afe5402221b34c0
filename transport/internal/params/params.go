// Package params reads the parameters of a transport's URL, and refuses those that it does not know.
package params

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/internal/unit"
)

// A Reader reads the parameters of a URL. Its methods return the default for a
// parameter that is absent or wrong, and Err reports what was wrong or unknown.
type Reader struct {
	values url.Values
	dir    string
	known  []string
	errs   []error
}

// Parse parses a query string. [Reader.File] looks for files in dir, unless that is "".
func Parse(query, dir string) *Reader {
	values, err := url.ParseQuery(strings.ReplaceAll(query, "+", "%2B")) // a plus is a plus in a token or a path
	p := &Reader{values: values, dir: dir}
	if err != nil {
		p.Fail(errors.New("the URL's parameters are not of the form name=value&name=value"))
	}
	return p
}

// Fail adds an error for Err to report.
func (p *Reader) Fail(err error) { p.errs = append(p.errs, err) }

// Err reports every wrong parameter, and every one that was not asked for.
func (p *Reader) Err() error {
	errs, known := slices.Clone(p.errs), cmp.Or(strings.Join(p.known, ", "), "none")
	for _, name := range slices.Sorted(maps.Keys(p.values)) {
		switch {
		case slices.Contains(p.known, name):
		case parameterName.MatchString(name) && strings.Trim(p.values.Get(name), "=") != "":
			errs = append(errs, fmt.Errorf("unknown URL parameter %q; this takes %s", name, known))
		default: // it may be the rest of a secret that has an & or a # in it
			errs = append(errs, fmt.Errorf("a URL parameter is not of the form name=value (in a value, write special characters as %%XX); this takes %s", known))
		}
	}
	return errors.Join(errs...)
}

var parameterName = regexp.MustCompile(`^[\w.-]+$`)

// All returns every value of a parameter that may repeat.
func (p *Reader) All(name string) []string {
	p.known = append(p.known, name)
	return p.values[name]
}

// String returns a text, or "".
func (p *Reader) String(name string) string {
	return read(p, name, "", "a text", func(text string) (string, bool) { return text, text != "" })
}

// Int returns a whole number within bounds.
func (p *Reader) Int(name string, fallback, least, most int) int {
	return read(p, name, fallback, fmt.Sprintf("a number from %d to %d", least, most), func(text string) (int, bool) {
		return unit.Count(text, least, most)
	})
}

// Bool returns true or false.
func (p *Reader) Bool(name string, fallback bool) bool {
	return read(p, name, fallback, "true or false", func(text string) (bool, bool) {
		b, err := strconv.ParseBool(text)
		return b, err == nil
	})
}

// Duration returns a positive duration.
func (p *Reader) Duration(name string, fallback time.Duration) time.Duration {
	return read(p, name, fallback, "a duration such as 30s", unit.Duration)
}

// Size returns a positive number of bytes, up to 1 GiB.
func (p *Reader) Size(name string, fallback int) int {
	return read(p, name, fallback, "a size such as 4MiB, up to 1GiB", func(text string) (int, bool) {
		return unit.Size(text, 1, unit.MaxSize)
	})
}

func read[T any](p *Reader, name string, fallback T, want string, parse func(string) (T, bool)) T {
	texts := p.All(name)
	if len(texts) == 0 {
		return fallback
	}
	value, ok := parse(texts[0])
	if !ok || len(texts) > 1 {
		p.Fail(fmt.Errorf("the URL parameter %s must be %s, given once", name, want))
		return fallback
	}
	return value
}
