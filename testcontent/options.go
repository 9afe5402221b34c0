package testcontent

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
	"github.com/bridgectl/bridgectl/testcontent/internal/unwrap"
)

// A Source is a dump to read.
type Source struct {
	Name   string // for reports
	Reader io.Reader
	Format dump.Format // detected if not set
	// Files are read as one dump if Reader is nil. [dump.Files] lists those of a folder.
	Files []string
}

// A PayloadMode says how payloads are compared.
type PayloadMode string

// The ways to compare payloads.
const (
	// ByValue compares JSON by value, and anything else by bytes. It is the default.
	ByValue PayloadMode = "json"
	// Exact compares bytes.
	Exact PayloadMode = "exact"
	// Ignore does not compare payloads.
	Ignore PayloadMode = "ignore"
)

// OrderByKey asks for order among the messages with one Kafka key. Those with none may come in any order.
const OrderByKey = "key"

// Options say what a bridge has promised. The zero value asks for every message
// at least once, with its payload's value, and its Kafka key if both dumps
// carry one. Its JSON form is
// stored with the history of a run.
type Options struct {
	Payload PayloadMode `json:"payload,omitempty"`
	// IgnoreFields are paths in JSON payloads, such as meta.time or items[*].id.
	IgnoreFields []string `json:"ignore_fields,omitempty"`
	// Headers must survive, and so must the subject if Subject is set.
	Headers []string `json:"headers,omitempty"`
	Subject bool     `json:"subject,omitempty"`

	// Unwrap finds the messages in each received record, and SentUnwrap in each sent one. The
	// steps, applied in order, are field:PATH, base64, gzip, each, lines and regex:RE.
	Unwrap     []string `json:"unwrap,omitempty"`
	SentUnwrap []string `json:"sent_unwrap,omitempty"`
	// ExpectPayload and ExpectSubject compute what should arrive from the sent message, in
	// the route file's expression language. Messages for which ExpectIf is false must not arrive.
	ExpectPayload string `json:"expect_payload,omitempty"`
	ExpectSubject string `json:"expect_subject,omitempty"`
	ExpectIf      string `json:"expect_if,omitempty"`

	// IgnoreKeys leaves out Kafka's keys, which must otherwise survive where both dumps carry them.
	IgnoreKeys bool `json:"ignore_keys,omitempty"`

	NoDuplicates bool `json:"no_duplicates,omitempty"`
	Ordered      bool `json:"ordered,omitempty"`
	// OrderBy asks for order within a key: [OrderByKey], "subject", "header:NAME" or "field:PATH".
	OrderBy        string `json:"order_by,omitempty"`
	IgnoreUntagged bool   `json:"ignore_untagged,omitempty"`

	// MaxDuplicates, if set, is the most copies beyond the first that may arrive in all.
	MaxDuplicates *int `json:"max_duplicates,omitempty"`
	// MaxP99 bounds the 99th percentile of the latency, and MaxRecovery each
	// [Outage.Recovery]. Either is inconclusive where there is nothing to measure.
	MaxP99      time.Duration `json:"max_p99_nanoseconds,omitempty"`
	MaxRecovery time.Duration `json:"max_recovery_nanoseconds,omitempty"`

	// TIDHeader and TIDField find the IDs of traffic that has its own. Setting
	// either turns off both of the usual places. TIDField is a path, several with
	// commas between them, or "." for a payload that is nothing but the ID.
	TIDHeader string `json:"tid_header,omitempty"`
	TIDField  string `json:"tid_field,omitempty"`
	// SentTIDField and ReceivedTIDField take the place of TIDField on one side.
	SentTIDField     string `json:"sent_tid_field,omitempty"`
	ReceivedTIDField string `json:"received_tid_field,omitempty"`

	// MaxRecord and Progress are as in [dump.Options].
	MaxRecord int         `json:"max_record,omitempty"`
	Progress  func(n int) `json:"-"`
	// ManyFaults, if set, is called once if faults begin to go to a temporary file.
	ManyFaults func() `json:"-"`
}

// rules are options that have been checked and parsed.
type rules struct {
	Options
	tid     locator // in a received message
	sentTID locator
	key     *locator // nil if order is not by key
	ignore  []jsonvalue.Path

	unwrap, sentUnwrap unwrap.Steps
	expect             expectations
}

func (o Options) parse() (*rules, error) {
	r := &rules{Options: o}
	errs := []error{o.validateGates()}
	path := func(text string) jsonvalue.Path {
		p, err := jsonvalue.ParsePath(text)
		errs = append(errs, err)
		return p
	}

	switch o.Payload {
	case "", ByValue:
		r.Payload = ByValue
	case Exact, Ignore:
		if len(o.IgnoreFields) > 0 {
			return nil, fmt.Errorf("fields can be ignored only when payloads compare as %s", ByValue)
		}
	default:
		return nil, fmt.Errorf("unknown payload mode %q", o.Payload)
	}
	for _, field := range o.IgnoreFields {
		r.ignore = append(r.ignore, path(field))
	}

	var err error
	r.sentTID, r.tid, err = o.tidLocators()
	errs = append(errs, err)

	switch kind, name, _ := strings.Cut(o.OrderBy, ":"); {
	case o.OrderBy == "":
	case o.Ordered:
		return nil, errors.New("order is either over all messages or by a key, not both")
	case o.OrderBy == OrderByKey:
		r.key = &locator{key: true}
	case o.OrderBy == "subject":
		r.key = &locator{subject: true}
	case kind == "header" && name != "":
		r.key = &locator{header: name}
	case kind == "field":
		r.key = &locator{fields: []jsonvalue.Path{path(name)}, fieldName: name}
	default:
		return nil, fmt.Errorf("cannot order by %q: want key, subject, header:NAME or field:PATH", o.OrderBy)
	}

	var errUnwrap, errSentUnwrap, errExpect error
	r.unwrap, errUnwrap = unwrap.Parse(o.Unwrap)
	r.sentUnwrap, errSentUnwrap = unwrap.Parse(o.SentUnwrap)
	r.expect, errExpect = o.parseExpectations()
	return r, errors.Join(append(errs, errUnwrap, errSentUnwrap, errExpect)...)
}

// Validate returns what [Verify] would say of the options, before any dump exists.
func (o Options) Validate() error {
	_, err := o.parse()
	return err
}
