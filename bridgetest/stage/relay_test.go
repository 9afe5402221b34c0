package stage

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/check"
)

func TestSlowness(t *testing.T) {
	text := strings.Repeat("0123456789", 5)
	for _, c := range []struct {
		latency, restored, want time.Duration
		rate                    int
	}{
		{latency: time.Second, restored: time.Hour, want: time.Second},
		{rate: 10, restored: time.Hour, want: 5 * time.Second},
		{latency: time.Second, rate: 10, restored: time.Hour, want: 6 * time.Second},
		{latency: time.Minute, rate: 1, restored: time.Second, want: time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			l := &Link{Clock: clock.Real{}}
			l.Slow(c.latency, c.rate)
			defer l.Clock.AfterFunc(c.restored, func() { check.NoError(t, l.Restore(t.Context())) }).Stop()
			var far strings.Builder
			began := l.Clock.Now()
			check.NoError(t, l.relay(t.Context(), &far, iotest.OneByteReader(strings.NewReader(text)), &l.forth))
			check.Equal(t, "the time taken", l.Clock.Now().Sub(began), c.want)
			check.Equal(t, "what arrived", far.String(), text)
		})
	}
}

func TestOnlyRepliesAreLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			l         Link
			near, far strings.Builder
		)
		check.NoError(t, l.LoseReplies(t.Context()))
		check.NoError(t, l.relay(t.Context(), &far, strings.NewReader("request"), &l.forth))
		check.Equal(t, "the request", far.String(), "request")

		replies, server := io.Pipe()
		defer replies.Close()
		ended := make(chan error, 1)
		go func() { ended <- l.relay(t.Context(), &near, replies, &l.back) }()
		_, err := io.WriteString(server, "reply")
		check.NoError(t, err)
		synctest.Wait()
		check.Equal(t, "connections that ended during the fault", len(ended), 0)
		check.NoError(t, l.Restore(t.Context()))
		check.Equal(t, "it ends over the hole", errors.Is(<-ended, errHole), true)
		check.Equal(t, "the reply", near.String(), "")
	})
}
