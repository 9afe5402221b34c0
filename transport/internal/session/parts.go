package session

import (
	"slices"

	"github.com/bridgectl/bridgectl/transport"
)

// SendInParts implements [transport.Sender.Send] for a protocol that takes several
// messages at a time. It encodes each message, which fails for good if that does,
// and sends them in order in parts, each as long as joins allows. send returns an
// outcome for each message of a part.
func SendInParts[M any](
	batch []transport.Envelope,
	encode func(transport.Envelope) (M, error),
	joins func(part []M, next M) bool,
	send func(part []M) []error,
) (errs []error) {
	part, places := make([]M, 0, len(batch)), make([]int, 0, len(batch))
	// flush returns the first error that is not permanent.
	flush := func() (transient error) {
		if len(part) == 0 {
			return nil
		}
		for i, err := range slices.Backward(send(part)) {
			if err == nil {
				continue
			}
			errs = transport.Fail(errs, len(batch), places[i], err)
			if !transport.IsPermanent(err) {
				transient = err
			}
		}
		part, places = part[len(part):], places[:0] // a send that was cut short may still read its part
		return transient
	}
	for i, e := range batch {
		m, err := encode(e)
		if err != nil {
			errs = transport.Fail(errs, len(batch), i, transport.Permanent(err))
			continue
		}
		if len(part) > 0 && !joins(part, m) {
			if err := flush(); err != nil {
				return transport.FailFrom(errs, len(batch), i, err)
			}
		}
		part, places = append(part, m), append(places, i)
	}
	_ = flush() // errs has it, and no message follows
	return errs
}
