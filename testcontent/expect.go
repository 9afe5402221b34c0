package testcontent

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bridgectl/bridgectl/internal/expr"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// expectations say what a bridge is to make of a sent message. Each may be nil.
type expectations struct {
	payload, subject *expr.Expr
	condition        *expr.Condition
}

// An expression is an [expr.Expr] or an [expr.Condition].
type expression interface{ Uses(name string) bool }

func (o Options) parseExpectations() (x expectations, err error) {
	switch {
	case o.ExpectPayload != "" && o.Payload == Ignore:
		return x, errors.New("a payload is either expected or ignored, not both")
	case o.ExpectSubject != "" && o.Subject:
		return x, errors.New("the subject either survives or is expected to change, not both")
	}
	var errs [3]error
	x.payload, errs[0] = compileExpectation("--expect-payload", o.ExpectPayload, expr.Compile)
	x.subject, errs[1] = compileExpectation("--expect-subject", o.ExpectSubject, expr.Compile)
	x.condition, errs[2] = compileExpectation("--expect-if", o.ExpectIf, expr.CompileCondition)
	return x, errors.Join(errs[:]...)
}

func compileExpectation[X expression](flag, source string, compile func(string) (X, error)) (x X, err error) {
	if source == "" {
		return x, nil
	}
	if x, err = compile(source); err != nil {
		return x, fmt.Errorf("%s: %w", flag, err)
	}
	if x.Uses("now") {
		return x, fmt.Errorf("%s: now() would give another verdict each time; --ignore-field leaves a time out", flag)
	}
	return x, nil
}

// reshape reports whether a true copy may differ from what was sent.
func (x *expectations) reshape() bool { return x.payload != nil || x.subject != nil }

func (x *expectations) use(name string) bool {
	return x.payload != nil && x.payload.Uses(name) || x.subject != nil && x.subject.Uses(name) ||
		x.condition != nil && x.condition.Uses(name)
}

func (x *expectations) readPayload() bool { return x.use("payload") || x.use("text") || x.use("$env") }

// checkReadable fails if the expressions would read a payload that the dump does not have whole.
func (x *expectations) checkReadable(sent *dump.Record) error {
	if (sent.Damage == dump.Cut || sent.Damage == dump.Garbled) && x.readPayload() {
		return errors.New("in the sent dump, " + describeDamage(sent) + ", so nothing can be expected of it")
	}
	return nil
}

// copyOf returns what should arrive of a sent message.
func (x *expectations) copyOf(sent *dump.Record) (*dump.Record, error) {
	if !x.reshape() {
		return sent, nil
	}
	if err := x.checkReadable(sent); err != nil {
		return nil, err
	}
	e, expected := sent.Envelope(), *sent
	if x.payload != nil {
		text, err := x.payload.Text(&e)
		if err != nil {
			return nil, fmt.Errorf("--expect-payload fails: %w", err)
		}
		expected.Payload, expected.Row = []byte(text), false
	}
	if x.subject != nil {
		text, err := x.subject.Text(&e)
		if err != nil {
			return nil, fmt.Errorf("--expect-subject fails: %w", err)
		}
		expected.Subject = []byte(text)
	}
	return &expected, nil
}

// A claim says whether a sent message is to arrive.
type claim uint8

const (
	wanted    claim = iota // it must, if its send was acknowledged
	excluded               // it must not
	undecided              // the condition failed on it
)

func (x *expectations) claimOn(sent *dump.Record) (claim, error) {
	if x.condition == nil {
		return wanted, nil
	}
	if err := x.checkReadable(sent); err != nil {
		return undecided, err
	}
	e := sent.Envelope()
	switch holds, err := x.condition.Holds(&e); {
	case err != nil:
		return undecided, fmt.Errorf("--expect-if fails: %w", err)
	case !holds:
		return excluded, nil
	}
	return wanted, nil
}

// checkScope voids the verdict if the expressions read what the sent dump has no room for.
func (v *verifier) checkScope() {
	if v.expect.use("subject") && !v.sentDump.HasSubject() {
		v.invalidate(v.place(0), fmt.Sprintf("the format %s has no subject for an expression to read", v.sentDump.Format()))
	}
	if v.expect.use("headers") && !v.sentDump.HasHeaders() {
		v.invalidate(v.place(0), fmt.Sprintf("the format %s has no headers for an expression to read", v.sentDump.Format()))
	}
}

// describeExpectedPayload words the payload for the check's demand.
func (r *rules) describeExpectedPayload() string {
	switch {
	case r.Payload == Exact:
		return "the bytes of " + r.ExpectPayload
	case len(r.IgnoreFields) > 0:
		return fmt.Sprintf("the value of %s (less %s)", r.ExpectPayload, strings.Join(r.IgnoreFields, " and "))
	}
	return "the value of " + r.ExpectPayload
}
