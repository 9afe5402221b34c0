//go:build integration

package integration

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/storetest"
	"github.com/bridgectl/bridgectl/transport"
)

// slowLink returns the address of a link to a server that uploads so many bytes a second.
func slowLink(t *testing.T, server string, rate int64) string {
	listener := orFatal(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	carry := func(near net.Conn) {
		defer near.Close()
		far, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		defer far.Close()
		go io.Copy(near, far) //nolint:errcheck // the client sees a broken link
		for buffer := make([]byte, 4096); err == nil; {
			var n int
			if n, err = near.Read(buffer); err == nil {
				_, err = far.Write(buffer[:n])
			}
			transit := time.Duration(n) * time.Second / time.Duration(rate)
			err = cmp.Or(err, clock.Wait(t.Context(), clock.Real{}, transit))
		}
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go carry(near)
		}
	}()
	return listener.Addr().String()
}

func TestPostgresStoreOutlastsASlowUpload(t *testing.T) {
	p := startPostgres(t)
	url := strings.Replace(p.database(t), p.address, slowLink(t, p.address, 100<<10), 1)
	s := postgresStore(t, url+"&idle_in_transaction_session_timeout=1s")
	ctx, cancel := clock.Real{}.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	// The first of each prepares the statement, so that the second is one long message.
	for _, size := range []int{1, 200 << 10} {
		e := transport.Envelope{Payload: make([]byte, size)}
		orFatal(s.Append(ctx, store.Appending{Route: "r", Targets: []string{"t"}, MaxDepth: 2, Entries: []store.Entry{{Envelope: e}}}))(t)
		orFatal(s.Swap(ctx, nil, store.Letter{Envelope: e}))(t)
	}
	if depth := orFatal(s.Backlogs(ctx))(t)[0].Depth; depth != 2 {
		t.Errorf("the queue has %d messages, want 2", depth)
	}
}

func TestPostgresStoreTakesLibpqsParameters(t *testing.T) {
	p := startPostgres(t)
	url := strings.Replace(p.database(t), "127.0.0.1", "db.invalid", 1) +
		"&hostaddr=127.0.0.1&keepalives=1&keepalives_idle=30&keepalives_interval=10&keepalives_count=3&tcp_user_timeout=9000" +
		"&gssencmode=disable&gsslib=gssapi&gssdelegation=0&sslcompression=0&ssl_min_protocol_version=TLSv1.2" +
		"&load_balance_hosts=disable&client_encoding=auto&fallback_application_name=other&options=-c%20work_mem%3D8MB"
	storetest.Fill(t, postgresStore(t, url))
	storetest.CheckFilled(t, postgresStore(t, url))
}

// startPgBouncer returns the address of a pooler in session mode before a server.
func (p *postgresServer) startPgBouncer(t *testing.T) string {
	t.Helper()
	host, serverPort, _ := net.SplitHostPort(p.address)
	port := freePorts(t)[0]
	const settings = "[databases]\n* = host=%s port=%s\n[pgbouncer]\nlisten_addr = %[1]s\nlisten_port = %[3]s\n" +
		"unix_socket_dir =\npool_mode = session\nauth_type = scram-sha-256\nauth_file = users\nserver_idle_timeout = 1\n"
	for name, text := range map[string]string{
		"pgbouncer.ini": fmt.Sprintf(settings, host, serverPort, port),
		"users":         fmt.Sprintf("%q %q\n", "bridge", postgresPassword),
	} {
		if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	log := new(brokerLog)
	cmd := exec.CommandContext(t.Context(), need(t, "pgbouncer"), "pgbouncer.ini")
	cmd.Dir = p.dir
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.user}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // the log says why it ended
		log.end()
	}()
	t.Cleanup(func() { <-log.ended.Done() })
	log.await(t, "process up")
	return net.JoinHostPort(host, port)
}

func TestPostgresStoreConformsBehindPgBouncer(t *testing.T) {
	p := startPostgres(t)
	pooler := p.startPgBouncer(t)
	storetest.Run(t, func(t *testing.T) string {
		url := p.database(t)
		execSQL(t, url, "DROP SCHEMA public; CREATE SCHEMA other")
		return strings.Replace(url, p.address, pooler, 1) + "&search_path=other"
	}, postgresStore)
}
