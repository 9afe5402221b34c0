package steps

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/bridgectl/bridgectl/internal/expr"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
)

// A Text gives a text for a message. [Literal] and an [Expr]'s Text are two.
type Text func(*transport.Envelope) (string, error)

// Literal is the same text for every message.
func Literal(text string) Text {
	return func(*transport.Envelope) (string, error) { return text, nil }
}

// SetHeader sets a header, in place of any of that name in any letter case.
func SetHeader(name string, value Text) runtime.Step {
	return func(_ context.Context, e *transport.Envelope) error {
		text, err := value(e)
		if err != nil {
			return err
		}
		removeHeader(e, name)
		if e.Headers == nil {
			e.Headers = map[string]string{}
		}
		e.Headers[name] = text
		return nil
	}
}

// RemoveHeader removes headers, named in any letter case.
func RemoveHeader(names ...string) runtime.Step {
	return func(_ context.Context, e *transport.Envelope) error {
		for _, name := range names {
			if _, has := e.Headers[name]; has && secondNames[name] != "" {
				name = secondNames[name]
			}
			removeHeader(e, name)
		}
		return nil
	}
}

// secondNames are those under which sources repeat a header. They go when it does.
var secondNames = map[string]string{
	"mqtt.content-type": transport.ContentTypeHeader, "amqp.content-type": transport.ContentTypeHeader,
	"servicebus.content-type": transport.ContentTypeHeader, "amqp.content-encoding": transport.ContentEncodingHeader,
}

func removeHeader(e *transport.Envelope, name string) {
	maps.DeleteFunc(e.Headers, func(other, _ string) bool {
		return expr.SameName(other, name) || expr.SameName(cmp.Or(secondNames[other], other), name)
	})
}

// SetSubject sets the subject.
func SetSubject(subject Text) runtime.Step {
	return func(_ context.Context, e *transport.Envelope) error {
		text, err := subject(e)
		if err == nil {
			e.Subject = text
		}
		return err
	}
}

// Transform replaces the payload with an expression's value: a string as it is,
// and anything else as JSON. It removes the old payload's encoding and digests.
func Transform(x *Expr) runtime.Step {
	return func(_ context.Context, e *transport.Envelope) error {
		text, err := x.Text(e)
		if err != nil || text == string(e.Payload) {
			return err
		}
		e.Payload = []byte(text)
		maps.DeleteFunc(e.Headers, describesPayload)
		return nil
	}
}

var digestHeaders = []string{"content-md5", "content-digest", "repr-digest", "digest", "x-amz-content-sha256"}

// describesPayload reports whether a header holds only for the bytes that it came with.
func describesPayload(name, value string) bool {
	if expr.SameName(cmp.Or(secondNames[name], name), transport.ContentEncodingHeader) {
		return !expr.SameName(value, "utf-8") // AMQP clients name a character set here, and this one still holds
	}
	return slices.ContainsFunc(digestHeaders, func(digest string) bool { return expr.SameName(name, digest) })
}

// Filter stops every message for which a condition does not hold.
func Filter(keep *Condition) runtime.Step { return stopIf(keep, false) }

// StopIf stops every message for which a condition holds.
func StopIf(stop *Condition) runtime.Step { return stopIf(stop, true) }

func stopIf(c *Condition, when bool) runtime.Step {
	return func(_ context.Context, e *transport.Envelope) error {
		holds, err := c.Holds(e)
		if err == nil && holds == when {
			return runtime.ErrStop
		}
		return err
	}
}

// Stop stops every message: it is acknowledged, and not sent.
func Stop(context.Context, *transport.Envelope) error { return runtime.ErrStop }
