package session

import (
	"errors"
	"io"
	"net"
	"syscall"
)

// HungUp reports whether an error says that the other side ended a connection.
func HungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// A Filtered socket lets a protocol mend what its library could not read.
type Filtered struct {
	net.Conn
	// Next returns the next bytes for the library, which stay valid until it is called again.
	Next func() ([]byte, error)

	unread []byte
}

func (f *Filtered) Read(p []byte) (n int, err error) {
	if len(f.unread) == 0 {
		if f.unread, err = f.Next(); err != nil {
			return 0, err
		}
	}
	n = copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}
