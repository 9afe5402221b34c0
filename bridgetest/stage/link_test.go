package stage

import (
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/bridgectl/bridgectl/internal/check"
)

func TestCutBreaksOldAndNewConnections(t *testing.T) {
	ctx := t.Context()
	server, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	check.NoError(t, err)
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
	check.NoError(t, l.open(ctx))
	defer l.close()
	dial := func() net.Conn {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", l.socket.Addr().String())
		check.NoError(t, err)
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	echoes := func(conn net.Conn) bool {
		_, _ = io.WriteString(conn, "x") // the read fails too
		_, err := conn.Read(make([]byte, 1))
		return err == nil
	}

	old := dial()
	check.Equal(t, "echo before the cut", echoes(old), true)
	check.NoError(t, l.Cut(ctx))
	check.Equal(t, "echo on the old connection", echoes(old), false)
	check.Equal(t, "echo on a new connection", echoes(dial()), false)
	check.NoError(t, l.Restore(ctx))
	check.Equal(t, "echo once restored", echoes(dial()), true)
}

func TestStallHoldsBytesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			l   Link
			far strings.Builder
		)
		check.NoError(t, l.Stall(t.Context()))
		go func() { _ = l.relay(t.Context(), &far, strings.NewReader("held"), &l.forth) }()
		synctest.Wait()
		check.Equal(t, "during the stall", far.String(), "")
		check.NoError(t, l.Restore(t.Context()))
		synctest.Wait()
		check.Equal(t, "after it", far.String(), "held")
	})
}
