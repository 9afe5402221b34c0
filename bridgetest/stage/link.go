package stage

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/internal/wait"
)

// A Link is a TCP proxy that can be cut or stalled.
type Link struct {
	Name, Listen, To string

	socket       net.Listener
	workers      sync.WaitGroup
	stalled      atomic.Bool
	resumed      wait.Signal
	used, broken atomic.Bool // ever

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

// Restore undoes Cut and Stall.
func (l *Link) Restore(context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.intact == nil || l.intact.Err() != nil {
		l.intact, l.cutOff = context.WithCancel(context.Background())
	}
	l.stalled.Store(false)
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
	pipe := func(to, from net.Conn) {
		_, err := io.Copy(valve{ctx, l, to}, struct{ io.Reader }{from})
		if tcp, ok := to.(*net.TCPConn); !ok || l.flowing(ctx) != nil || err != nil || tcp.CloseWrite() != nil {
			hangUp()
		}
	}
	var back sync.WaitGroup
	back.Go(func() { pipe(near, far) })
	pipe(far, near)
	back.Wait()
}

// flowing waits out a stall, and fails after a cut.
func (l *Link) flowing(ctx context.Context) error {
	_ = l.resumed.Until(ctx, func() bool { return !l.stalled.Load() })
	return ctx.Err()
}

// A valve writes only while its link flows.
type valve struct {
	ctx  context.Context
	link *Link
	to   io.Writer
}

func (v valve) Write(p []byte) (int, error) {
	if err := v.link.flowing(v.ctx); err != nil {
		return 0, err
	}
	return v.to.Write(p)
}
