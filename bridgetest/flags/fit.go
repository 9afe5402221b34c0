package flags

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// FitSender refuses traffic that a sender cannot carry.
func (t *Traffic) FitSender(to transport.Sender) error {
	can := transport.CapabilitiesOf(to)
	if can.NoHeaders && len(t.Headers) > 0 {
		return lacks(can, "headers", "--header "+slices.Min(slices.Collect(maps.Keys(t.Headers)))+" cannot be sent")
	}
	if !can.Keys && t.Keys > 0 {
		return lacks(can, "keys", "--keys cannot be sent")
	}
	return t.fitPayloads(can)
}

// FitChecks refuses a test whose checks cannot be made between its senders and one receiver.
func (t *Traffic) FitChecks(c testcontent.Options, to []transport.Sender, from transport.Receiver) error {
	for _, sender := range to {
		can := transport.CapabilitiesOf(sender)
		if err := fitChecks(c, can); err != nil {
			return err
		}
		switch {
		case can.NoHeaders && strings.HasPrefix(c.OrderBy, "header:"):
			return lacks(can, "headers", "--order-by "+c.OrderBy+" cannot be checked")
		case can.NoSubject && c.OrderBy == "subject":
			return lacks(can, "subject", "--order-by subject cannot be checked")
		}
	}
	can := transport.CapabilitiesOf(from)
	switch err := fitChecks(c, can); {
	case err != nil:
		return err
	case can.NoSubject && c.ExpectSubject != "":
		return lacks(can, "subject", "--expect-subject cannot be checked")
	case c.ExpectPayload != "" || len(c.Unwrap) > 0:
		return nil // the bridge makes payloads of its own, and the probe will tell
	}
	return t.fitPayloads(can)
}

// fitChecks refuses those that need a part of the message at both ends.
func fitChecks(c testcontent.Options, can transport.Capabilities) error {
	switch {
	case can.NoHeaders && len(c.Headers) > 0:
		return lacks(can, "headers", "--header "+c.Headers[0]+" cannot be checked")
	case can.NoHeaders && c.TIDHeader != "" && c.TIDField == "":
		return lacks(can, "headers", "--tid-header would find no TID")
	case can.NoSubject && c.Subject:
		return lacks(can, "subject", "--subject cannot be checked")
	}
	return nil
}

func lacks(can transport.Capabilities, part, consequence string) error {
	return fmt.Errorf("%s carries no %s, so %s", can.Address.Display, part, consequence)
}

// fitPayloads refuses a file with a message that could not be followed through an end. Made-up ones all can.
func (t *Traffic) fitPayloads(can transport.Capabilities) error {
	if t.From == nil || !can.NoHeaders && !can.Lines {
		return nil
	}
	n := 0
	for e, err := range t.Messages(testcontent.NewTagger()) {
		if err != nil {
			return err
		}
		n++
		if _, tagged := testcontent.ExtractTID(transport.Envelope{Payload: e.Payload}); can.NoHeaders && !tagged {
			return lacks(can, "headers", fmt.Sprintf("a TID must travel in the payload, and message %d of %s is no JSON object", n, t.From.Name))
		}
		if can.Lines && !transport.IsLine(e.Payload) {
			return fmt.Errorf("%s carries one message a line, and message %d of %s has a line break", can.Address.Display, n, t.From.Name)
		}
		if n == t.From.Len {
			return nil
		}
	}
	return errors.New(t.From.Name + " has no messages")
}
