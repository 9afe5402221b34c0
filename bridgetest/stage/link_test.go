package stage

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
)

func TestCutBreaksOldAndNewConnections(t *testing.T) {
	ctx := t.Context()
	server, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	noError(t, err)
	defer server.Close()
	go func() {
		for conn, err := server.Accept(); err == nil; conn, err = server.Accept() {
			go func() {
				defer conn.Close()
				_, _ = io.Copy(conn, conn) // until the link hangs up
			}()
		}
	}()
	l := &Link{Listen: "127.0.0.1:0", To: server.Addr().String()}
	noError(t, l.open(ctx))
	defer l.close()
	dial := func() net.Conn {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", l.socket.Addr().String())
		noError(t, err)
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	echoes := func(conn net.Conn) bool {
		_, _ = io.WriteString(conn, "x") // the read fails too
		_, err := conn.Read(make([]byte, 1))
		return err == nil
	}

	old := dial()
	want(t, "echo before the cut", echoes(old), true)
	noError(t, l.Cut(ctx))
	want(t, "echo on the old connection", echoes(old), false)
	want(t, "echo on a new connection", echoes(dial()), false)
	noError(t, l.Restore(ctx))
	want(t, "echo once restored", echoes(dial()), true)
}

func TestStallHoldsBytesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			l   Link
			far strings.Builder
		)
		noError(t, l.Stall(t.Context()))
		go func() { _, _ = io.WriteString(valve{context.Background(), &l, &far}, "held") }()
		synctest.Wait()
		want(t, "during the stall", far.String(), "")
		noError(t, l.Restore(t.Context()))
		synctest.Wait()
		want(t, "after it", far.String(), "held")
	})
}
