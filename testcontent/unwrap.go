package testcontent

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/testcontent/internal/unwrap"
)

// An opener finds the messages in the records of one side. Each goroutine needs its own.
type opener struct {
	steps     unwrap.Steps
	tid       *locator
	unwrapper unwrap.Unwrapper

	record  dump.Record // the last one opened, as its messages share it
	parts   []unwrap.Part
	message dump.Record
}

func (r *rules) newOpener(steps unwrap.Steps, tid *locator) *opener {
	return &opener{steps: steps, tid: tid, unwrapper: unwrap.Unwrapper{Limit: cmp.Or(r.MaxRecord, dump.DefaultMaxRecord)}}
}

func (r *rules) sentOpener() *opener     { return r.newOpener(r.sentUnwrap, &r.sentTID) }
func (r *rules) receivedOpener() *opener { return r.newOpener(r.unwrap, &r.tid) }

// open applies the steps to a record, and returns the number of its messages.
func (o *opener) open(r *dump.Record) (n int, err error) {
	o.record = *r
	steps := o.steps
	switch {
	case r.Err != nil, r.Damage == dump.Dropped:
		steps = nil
	case len(steps) > 0 && (r.Damage == dump.Cut || r.Damage == dump.Garbled):
		o.record.Err, o.record.Hides = errors.New(describeDamage(r)+", so it cannot be unwrapped"), 1
		steps = nil
	case r.InArray:
		steps = steps.AfterEach()
	}
	if o.record.Err != nil && o.steps.Split() {
		o.record.Hides = math.MaxInt32
	}
	if o.parts, err = o.unwrapper.Apply(steps, unwrap.Part{Payload: r.Payload, ValidJSON: r.ValidJSON}); err != nil {
		return 0, fmt.Errorf("%w: %w", dump.ErrTooLarge, err)
	}
	if len(o.parts) > 1 { // one header cannot name them all
		o.record.Headers = slices.DeleteFunc(slices.Clone(r.Headers), func(h dump.Header) bool { return h.Is(o.tid.header) })
	}
	return len(o.parts), nil
}

// at returns a message of the open record, which is valid until the next call.
// If a step failed on it, its Err is an [unwrap.Failure], and the rest is still set.
func (o *opener) at(i int) *dump.Record {
	m, p := &o.message, &o.parts[i]
	*m = o.record
	m.Payload, m.ValidJSON, m.Row = p.Payload, p.ValidJSON, m.Row && !p.Decoded
	if p.Lossy {
		m.Damage = dump.Garbled
	}
	if p.Failure != nil {
		m.Err = p.Failure
	}
	return m
}

// messages yields the messages of the records. It ends early if it sets *err.
func (o *opener) messages(records iter.Seq[*dump.Record], name func(line int) Place, err *error) iter.Seq[*dump.Record] {
	if len(o.steps) == 0 {
		return records
	}
	return func(yield func(*dump.Record) bool) {
		for r := range records {
			n, cause := o.open(r)
			if cause != nil {
				at := name(r.Line)
				*err = fmt.Errorf("%s:%d: %w", at.Dump, at.Line, cause)
				return
			}
			for i := range n {
				if !yield(o.at(i)) {
					return
				}
			}
		}
	}
}

// A scout helps a [dump.Reader] to choose a format, and keeps a few of the records
// in which it found no TID. It is safe for concurrent use.
type scout struct {
	like opener // is never used itself
	flag string

	mu       sync.Mutex
	untagged []dump.Record
}

const scoutSamples = 4

// tagged is a [dump.Options.Tagged]. Detection does not know which records are the items of an array.
func (s *scout) tagged(r *dump.Record) bool {
	if len(s.like.steps) == 0 && len(s.like.tid.find(r)) > 0 {
		return true
	}
	if len(s.like.steps) > 0 {
		o, item := s.like, *r
		item.InArray = true
		if o.holdsTID(r) || o.holdsTID(&item) {
			return true
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.untagged) < scoutSamples {
		s.untagged = append(s.untagged, dump.Record{Payload: bytes.Clone(r.Payload)})
	}
	return false
}

// tagNames are a [dump.Options.TagNames]. Where there are steps, it says more that one fails.
func (s *scout) tagNames() []string {
	if len(s.like.steps) > 0 {
		return nil
	}
	return s.like.tid.names()
}

// explain adds to a refusal of a dump the steps that would find its TIDs.
func (s *scout) explain(err error) error {
	if !errors.Is(err, dump.ErrNoFormat) || len(s.like.steps) > 0 {
		return err
	}
	for i := range s.untagged {
		if hint := suggestSteps(s.flag, nil, s.like.tid, &s.untagged[i]); hint != "" {
			return fmt.Errorf("%w\n%s", err, hint)
		}
	}
	return err
}

func (o *opener) holdsTID(r *dump.Record) bool {
	n, _ := o.open(r) // reading the record will report its size
	for i := range n {
		if m := o.at(i); m.Err == nil && len(o.tid.find(m)) > 0 {
			return true
		}
	}
	return false
}

// failureOf returns the step that failed on a message, or nil.
func failureOf(m *dump.Record) *unwrap.Failure {
	failure, _ := errors.AsType[*unwrap.Failure](m.Err)
	return failure
}

// suggestSteps says which flags lead to a TID that lies deeper in a message,
// which the steps so far have given. It returns "" if it finds none.
func suggestSteps(flag string, steps unwrap.Steps, tid *locator, m *dump.Record) string {
	hasTID := func(payload []byte) bool {
		return len(tid.inPayload(&dump.Record{Payload: payload})) > 0 && jx.Valid(payload)
	}
	if failure := failureOf(m); failure != nil {
		steps = steps[:failure.Index]
	} else if hasTID(m.Payload) {
		return ""
	}
	lead := "try "
	var texts []string
	for _, step := range steps {
		texts = append(texts, step.String())
	}
	if !hasTID(m.Payload) {
		more := unwrap.Search(m.Payload, hasTID)
		if more == nil {
			return ""
		}
		lead, texts = "a TID lies deeper: try ", append(texts, more...)
	}
	if len(texts) == 0 {
		return "it has a TID as it is: leave out " + flag
	}
	for i, text := range texts {
		texts[i] = flag + " " + shellWord(text)
	}
	return lead + strings.Join(texts, " ")
}

// shellWord quotes text that a POSIX shell would not take as it is.
func shellWord(text string) string {
	special := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_-.:", r)
	}
	if !strings.ContainsFunc(text, special) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// The flags that a suggestion names.
const (
	unwrapFlag     = "--unwrap"
	sentUnwrapFlag = "--sent-unwrap"
)
