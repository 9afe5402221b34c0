package transport

import (
	"errors"
	"time"
)

// Permanent marks an error as one that trying again cannot mend. Any other
// error is transient, so that one nobody foresaw loses no message.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}

// IsPermanent reports whether err, or an error that it wraps, is [Permanent].
func IsPermanent(err error) bool {
	_, ok := errors.AsType[permanent](err)
	return ok
}

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// RetryAfter marks a transient error with the pause that the other side asked for.
func RetryAfter(err error, d time.Duration) error {
	if err == nil {
		return nil
	}
	return delayed{err, d}
}

// RetryDelay returns the pause that err asks for, or 0.
func RetryDelay(err error) time.Duration {
	d, _ := errors.AsType[delayed](err)
	return d.delay
}

type delayed struct {
	error
	delay time.Duration
}

func (d delayed) Unwrap() error { return d.error }

// Suspect marks a transient error that the message may be to blame for, or the
// target: an HTTP 500, say, or a connection that ends as the message is sent. The
// runtime finds out which by trying other messages. An error without this mark
// never costs a message its place in the order.
func Suspect(err error) error {
	if err == nil {
		return nil
	}
	return suspect{err}
}

// IsSuspect reports whether err, or an error that it wraps, is [Suspect].
func IsSuspect(err error) bool {
	_, ok := errors.AsType[suspect](err)
	return ok
}

type suspect struct{ error }

func (s suspect) Unwrap() error { return s.error }
