package transport

import "context"

// Send sends one message.
func Send(ctx context.Context, s Sender, e Envelope) error {
	if errs := s.Send(ctx, []Envelope{e}); errs != nil {
		return errs[0]
	}
	return nil
}

// SendEach implements [Sender.Send] with a function that sends one message.
func SendEach(ctx context.Context, batch []Envelope, send func(context.Context, Envelope) error) (errs []error) {
	for i, e := range batch {
		err := ctx.Err()
		if err == nil {
			err = send(ctx, e)
		}
		switch {
		case err == nil:
		case IsPermanent(err):
			errs = Fail(errs, len(batch), i, err)
		default:
			return FailFrom(errs, len(batch), i, err)
		}
	}
	return errs
}

// Fail sets the outcome of the i'th message of a batch of n. It makes errs if that is nil.
func Fail(errs []error, n, i int, err error) []error {
	if errs == nil {
		errs = make([]error, n)
	}
	errs[i] = err
	return errs
}

// FailFrom is [Fail] for the i'th message and all that follow it.
func FailFrom(errs []error, n, i int, err error) []error {
	for ; i < n; i++ {
		errs = Fail(errs, n, i, err)
	}
	return errs
}
