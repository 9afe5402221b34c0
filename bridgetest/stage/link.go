package stage

import (
	"context"
	"net"
	"sync"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
)

// A Link is a TCP proxy that can be cut, stalled or slowed, or lose its replies.
type Link struct {
	Name, Listen, To string
	// Clock is needed only to slow the link.
	Clock clock.Clock

	socket       net.Listener
	workers      sync.WaitGroup
	stalled      atomic.Bool
	resumed      wait.Signal
	used, broken atomic.Bool              // ever
	slowness     atomic.Pointer[slowness] // nil at full speed
	forth, back  direction

	mu      sync.Mutex
	intact  context.Context // ends at a cut
	cutOff  context.CancelFunc
	carried sync.WaitGroup // the connections; added to under the lock
}

func (l *Link) open(ctx context.Context) (err error) {
	if l.socket, err = new(net.ListenConfig).Listen(ctx, "tcp", l.Listen); err != nil {
		return err
	}
	_ = l.Restore(ctx) // it cannot fail
	l.workers.Go(func() {
		for {
			near, err := l.socket.Accept()
			if err != nil {
				return
			}
			l.used.Store(true)
			l.mu.Lock()
			intact := l.intact
			l.carried.Go(func() { l.carry(intact, near) })
			l.mu.Unlock()
		}
	})
	return nil
}

// Cut breaks every connection, and each new one.
func (l *Link) Cut(context.Context) error {
	l.broken.Store(true)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cutOff()
	l.carried.Wait()
	return nil
}

// Stall keeps the connections open, and passes nothing on.
func (l *Link) Stall(context.Context) error {
	l.broken.Store(true)
	l.stalled.Store(true)
	return nil
}

// LoseReplies passes on what goes to To, and drops what comes from there. A stream
// cannot go on after a hole, so Restore breaks each connection that has lost something.
func (l *Link) LoseReplies(context.Context) error {
	l.broken.Store(true)
	l.back.losing.Store(true)
	return nil
}

// Restore undoes any damage.
func (l *Link) Restore(context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.intact == nil || l.intact.Err() != nil {
		l.intact, l.cutOff = context.WithCancel(context.Background())
	}
	l.stalled.Store(false)
	l.back.losing.Store(false)
	if s := l.slowness.Swap(nil); s != nil {
		close(s.over)
	}
	l.resumed.Notify()
	return nil
}

func (l *Link) close() {
	if l.socket != nil {
		l.socket.Close()
		l.workers.Wait()
		_ = l.Cut(context.Background()) // it cannot fail
	}
}

func (l *Link) carry(ctx context.Context, near net.Conn) {
	defer near.Close()
	far, err := new(net.Dialer).DialContext(ctx, "tcp", l.To)
	if err != nil {
		return
	}
	defer far.Close()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() {
		near.Close()
		far.Close()
	})
	pipe := func(to, from net.Conn, way *direction) {
		err := l.relay(ctx, to, from, way)
		if tcp, ok := to.(*net.TCPConn); !ok || err != nil || tcp.CloseWrite() != nil {
			hangUp()
		}
	}
	var back sync.WaitGroup
	back.Go(func() { pipe(near, far, &l.back) })
	pipe(far, near, &l.forth)
	back.Wait()
}
