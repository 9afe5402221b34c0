// Package unwrap finds the messages in a payload that wraps, encodes or batches them.
package unwrap

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
)

// A Step turns a payload into any number of others.
type Step struct {
	text   string
	index  int // among its Steps
	splits bool
	// apply adds what it finds in a part to the unwrapper's next parts.
	apply func(u *Unwrapper, p Part) error
}

func (s Step) String() string { return s.text }

// Steps are applied in order.
type Steps []Step

var (
	base64Step = Step{text: "base64", apply: (*Unwrapper).base64}
	gzipStep   = Step{text: "gzip", apply: (*Unwrapper).gunzip}
	eachStep   = Step{text: "each", splits: true, apply: (*Unwrapper).each}
	linesStep  = Step{text: "lines", splits: true, apply: (*Unwrapper).lines}
)

// Parse reads steps such as field:data, base64, gzip, each, lines and regex:RE.
func Parse(texts []string) (Steps, error) {
	var steps Steps
	for i, text := range texts {
		step, err := parseStep(text)
		if err != nil {
			return nil, fmt.Errorf("cannot unwrap by %#q: %w", text, err)
		}
		step.index = i
		steps = append(steps, step)
	}
	return steps, nil
}

func parseStep(text string) (Step, error) {
	for _, step := range []Step{base64Step, gzipStep, eachStep, linesStep} {
		if text == step.text {
			return step, nil
		}
	}
	if name, ok := strings.CutPrefix(text, "field:"); ok {
		path, err := jsonvalue.ParsePath(name)
		if slices.ContainsFunc(path, func(s jsonvalue.Step) bool { return s.Any }) {
			err = errors.New("a path leads to one value; the step each gives an array's items")
		}
		return Step{text: text, apply: func(u *Unwrapper, p Part) error { return u.field(p, path) }}, err
	}
	if pattern, ok := strings.CutPrefix(text, "regex:"); ok {
		re, err := regexp.Compile(pattern)
		if err == nil && re.NumSubexp() == 0 {
			err = errors.New("put the message in a group, as in regex:received (.*)")
		}
		return Step{text: text, apply: func(u *Unwrapper, p Part) error { return u.group(p, re) }}, err
	}
	return Step{}, errors.New("want field:PATH, base64, gzip, each, lines or regex:RE")
}

// Split reports whether the steps can find several messages in one payload.
func (s Steps) Split() bool {
	return slices.ContainsFunc(s, func(step Step) bool { return step.splits })
}

// ReadText reports whether the steps start by searching text, as for a log.
func (s Steps) ReadText() bool { return len(s) > 0 && strings.HasPrefix(s[0].text, "regex:") }

// AfterEach returns what is left to do to an item of the array that the steps are meant for.
func (s Steps) AfterEach() Steps {
	if len(s) > 0 && s[0].text == eachStep.text {
		return s[1:]
	}
	return s
}

// A Part is a payload, or what steps have made of one.
type Part struct {
	Payload []byte
	// ValidJSON says that Payload is known to be one JSON value.
	ValidJSON bool
	// Decoded says that it is the text of a string or of an encoding, and no longer a piece of the JSON around it.
	Decoded bool
	// Lossy says that a string had half of a surrogate pair, which no text can hold.
	Lossy bool
	// Failure is set if a step could not be applied. Payload is then what that step was given.
	Failure *Failure
}

// A Failure says why a step could not be applied.
type Failure struct {
	Step  string
	Index int // of the step
	Cause error
}

func (f *Failure) Error() string { return fmt.Sprintf("cannot unwrap by %s: %v", f.Step, f.Cause) }

// ErrLimit says that a payload expands past an [Unwrapper]'s limit.
var ErrLimit = errors.New("it unwraps to more than")

// An Unwrapper applies steps. It is not safe for concurrent use.
type Unwrapper struct {
	// Limit bounds the bytes that one payload unzips to in all. The payload may
	// hold a message for each 64 of them, and always [leastMessages].
	Limit int

	parts, next []Part
	text        []byte // holds what had to be decoded
	unzipped    int
	zip         gzip.Reader
}

const leastMessages = 1 << 20

// Apply returns the messages in a payload, in order. They are valid until the
// next call. Its only error is [ErrLimit].
func (u *Unwrapper) Apply(steps Steps, whole Part) ([]Part, error) {
	u.parts = append(u.parts[:0], whole)
	u.text, u.unzipped = u.text[:0], 0
	for _, step := range steps {
		u.next = u.next[:0]
		for _, p := range u.parts {
			if err := u.apply(step, p); err != nil {
				return nil, err
			}
		}
		u.parts, u.next = u.next, u.parts
	}
	return u.parts, nil
}

func (u *Unwrapper) apply(step Step, p Part) error {
	if p.Failure != nil {
		return u.add(p)
	}
	err := step.apply(u, p)
	if err == nil || errors.Is(err, ErrLimit) {
		return err
	}
	p.Failure = &Failure{step.text, step.index, err}
	return u.add(p)
}

func (u *Unwrapper) add(p Part) error {
	if most := max(leastMessages, u.Limit/64); len(u.next) >= most {
		return fmt.Errorf("%w %d messages", ErrLimit, most)
	}
	u.next = append(u.next, p)
	return nil
}
