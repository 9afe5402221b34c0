package mailer

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"
)

func TestSendTriesAgain(t *testing.T) {
	var tries atomic.Int32
	m := &Mailer{backoff: 300 * time.Millisecond, deliver: func() error {
		if tries.Add(1) < 3 {
			return errors.New("the server is busy")
		}
		return nil
	}}
	go m.Send(t.Context())
	time.Sleep(2 * time.Second)
	if n := tries.Load(); n != 3 {
		t.Errorf("%d tries, want 3", n)
	}
}
