//go:build integration

package integration

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/postgres"
	"github.com/bridgectl/bridgectl/runtime/store/storetest"
)

// A postgresServer is a real PostgreSQL on a free loopback port, until the test ends.
type postgresServer struct {
	address  string
	bin, dir string
	user     *syscall.Credential // nil unless the test runs as root, which PostgreSQL refuses

	cmd *exec.Cmd // nil while it is stopped
	log *brokerLog
}

// postgresPassword is in every URL of the server, and must be in no error or log.
const postgresPassword = "swordfish"

func startPostgres(t *testing.T) *postgresServer {
	t.Helper()
	program := orFatal(filepath.EvalSymlinks(need(t, "postgres")))(t)
	p := &postgresServer{bin: filepath.Dir(program), dir: orFatal(os.MkdirTemp("", "postgres"))(t)} //nolint:usetesting // another user cannot enter t.TempDir
	t.Cleanup(func() {
		p.stop()
		os.RemoveAll(p.dir)
	})
	if os.Geteuid() == 0 {
		p.leaveRoot(t)
	}
	p.address = "127.0.0.1:" + freePorts(t)[0]

	if err := os.WriteFile(filepath.Join(p.dir, "password"), []byte(postgresPassword), 0o644); err != nil {
		t.Fatal(err)
	}
	initdb := p.command("initdb", "-D", "data", "-U", "bridge", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "--no-locale", "-E", "UTF8")
	if out, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	p.start(t)
	return p
}

// orFatal returns a function that yields v, or fails a test with err.
func orFatal[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// leaveRoot has the server run as nobody, from a copy if its programs are in a private directory.
func (p *postgresServer) leaveRoot(t *testing.T) {
	t.Helper()
	const nobody = 65534
	p.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	if err := os.Chown(p.dir, nobody, nobody); err != nil {
		t.Fatal(err)
	}
	if p.command("postgres", "--version").Run() == nil {
		return
	}
	prefix := filepath.Join(p.dir, "prefix")
	if out, err := exec.Command("cp", "-a", filepath.Dir(p.bin), prefix).CombinedOutput(); err != nil {
		t.Fatalf("cp: %v\n%s", err, out)
	}
	p.bin = filepath.Join(prefix, "bin")
}

func (p *postgresServer) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, program), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.dir, []string{"PATH=" + os.Getenv("PATH")}, &syscall.SysProcAttr{Credential: p.user}
	return cmd
}

// start runs a stopped server on the same port, with a new log.
func (p *postgresServer) start(t *testing.T) {
	t.Helper()
	host, port, _ := net.SplitHostPort(p.address)
	cmd, log := p.command("postgres", "-D", "data", "-h", host, "-p", port, "-k", ""), new(brokerLog)
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p.cmd, p.log = cmd, log
	go func() {
		_ = cmd.Wait() // the log says why it ended
		log.end()
	}()
	log.await(t, "ready to accept connections")
}

// stop cuts every connection and shuts the server down in good order.
func (p *postgresServer) stop() { p.end(syscall.SIGINT) }

// crash ends the server with no checkpoint, so that its next start is a recovery.
func (p *postgresServer) crash() { p.end(syscall.SIGQUIT) }

func (p *postgresServer) restart(t *testing.T) { t.Helper(); p.stop(); p.start(t) }

func (p *postgresServer) end(signal os.Signal) {
	if p.cmd != nil {
		_ = p.cmd.Process.Signal(signal) // it may have ended already
		<-p.log.ended.Done()
		p.cmd = nil
	}
}

func (p *postgresServer) url(database string) string {
	return "postgres://bridge:" + postgresPassword + "@" + p.address + "/" + database + "?sslmode=disable"
}

// database makes an empty database and returns its URL.
func (p *postgresServer) database(t *testing.T) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	execSQL(t, p.url("postgres"), "CREATE DATABASE "+name)
	return p.url(name)
}

func execSQL(t *testing.T, url, script string) {
	t.Helper()
	conn := orFatal(pgx.Connect(t.Context(), url))(t)
	defer conn.Close(context.Background())
	orFatal(conn.Exec(t.Context(), script))(t)
}

// postgresStore returns a handle that is closed when the test ends.
func postgresStore(t *testing.T, url string) store.Store {
	t.Helper()
	s := orFatal(postgres.New(url, clock.Real{}))(t)
	t.Cleanup(func() { s.Close() })
	return s
}

func TestPostgresStoreConforms(t *testing.T) {
	storetest.Run(t, startPostgres(t).database, postgresStore)
}

func TestPostgresStoreOpensEveryVersion(t *testing.T) {
	p := startPostgres(t)
	for _, fixture := range orFatal(os.ReadDir("testdata/store"))(t) {
		storetest.CheckFilled(t, postgresStore(t, p.restore(t, fixture.Name())))
	}
}

// restore makes a database from a fixture.
func (p *postgresServer) restore(t *testing.T, fixture string) (url string) {
	t.Helper()
	url = p.database(t)
	execSQL(t, url, string(orFatal(os.ReadFile("testdata/store/"+fixture))(t)))
	return url
}

func (p *postgresServer) dump(t *testing.T, url string) string {
	t.Helper()
	return string(orFatal(p.command("pg_dump", "--inserts", "--no-owner", "--restrict-key=fixed", url).Output())(t))
}

func TestPostgresStoreIsRefusedAndLeftUntouched(t *testing.T) {
	p := startPostgres(t)
	for script, want := range map[string]string{
		"UPDATE bridgectl_schema SET version = 99":        "use a newer bridgectl",
		"DELETE FROM bridgectl_schema":                    "it is damaged",
		"DROP TABLE bridgectl_schema, bridgectl_outbox":   "it is damaged",
		"DROP TABLE bridgectl_keys":                       "it is damaged",
		"ALTER TABLE bridgectl_leases DROP COLUMN secret": "it is damaged",
		"DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE TABLE bridgectl_outbox (theirs text)": "it is damaged",
	} {
		url := p.restore(t, "v1.sql")
		execSQL(t, url, script)
		before := p.dump(t, url)
		if _, err := postgresStore(t, url).Swap(t.Context(), nil, store.Letter{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", script, err, want)
		}
		if p.dump(t, url) != before {
			t.Errorf("%s: the store was changed", script)
		}
	}
}

func TestPostgresStoreKeepsItsPasswordOutOfErrors(t *testing.T) {
	p := startPostgres(t)
	url := p.url("postgres")
	check := func(url, want string) {
		t.Helper()
		if text := fmt.Sprint(postgresStore(t, url).Open(t.Context())); !strings.Contains(text, want) || strings.Contains(text, postgresPassword) {
			t.Errorf("got %s, want %q and no password", text, want)
		}
	}
	check(url+"&password=not-"+postgresPassword, "authentication failed")
	check(p.url("none"), "does not exist")
	check(url+"&typo=1", "typo")
	p.stop()
	check(url, "refused")
}

func TestPostgresStoresInTwoSchemasAreApart(t *testing.T) {
	p := startPostgres(t)
	url := p.restore(t, "v1.sql")
	execSQL(t, url, "CREATE SCHEMA other")
	storetest.Fill(t, postgresStore(t, url+"&search_path=other"))
	p.restart(t)
	storetest.CheckFilled(t, postgresStore(t, url+"&search_path=other"))
	storetest.CheckFilled(t, postgresStore(t, url))
}

func TestPostgresStoreOutlastsACrash(t *testing.T) {
	p := startPostgres(t)
	url := p.database(t)
	s := postgresStore(t, url)
	storetest.Fill(t, s)
	ctx, cancel := clock.Real{}.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	p.crash()
	if _, err := s.Backlogs(ctx); err == nil {
		t.Fatal("a server that is down answered")
	}
	p.start(t)

	// The first report may be the one that follows a new connection.
	other := postgresStore(t, url)
	for range 2 {
		released := s.Changed(store.Released, "job")
		if err := other.Release(ctx, store.Fence{Name: "job"}); err != nil {
			t.Fatal(err)
		}
		select {
		case <-released:
		case <-ctx.Done():
			t.Fatal("the store did not listen again")
		}
	}
	storetest.CheckFilled(t, s)
}
