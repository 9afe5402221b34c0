package amqp

import (
	"net"
	"sync"
)

// A socket can hold writes back, since the library makes a system call of each publish.
type socket struct {
	net.Conn

	mu      sync.Mutex
	corks   int
	pending []byte
}

const corkedBytes = 64 << 10

func (s *socket) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending = append(s.pending, p...); s.corks > 0 && len(s.pending) < corkedBytes {
		return len(p), nil
	}
	if err := s.flush(); err != nil {
		return 0, err
	}
	return len(p), nil
}

// corked writes what f writes in as few calls as it can. f must wait for no answer.
func (s *socket) corked(f func()) error {
	s.mu.Lock()
	s.corks++
	s.mu.Unlock()
	f()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.corks--
	return s.flush()
}

func (s *socket) flush() (err error) {
	if len(s.pending) > 0 {
		_, err = s.Conn.Write(s.pending)
		s.pending = s.pending[:0]
	}
	return err
}
