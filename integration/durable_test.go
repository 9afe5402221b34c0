//go:build integration

package integration

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/bridgectl/bridgectl/clock"
)

// onEachStore runs a test with the location of an empty store of each kind.
func onEachStore(t *testing.T, test func(t *testing.T, store string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "bridge.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, startPostgres(t).database(t)) })
}

func tempFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// startDurable starts a scenario, with some of its text replaced in pairs.
func startDurable(t *testing.T, name string, pairs ...string) trial {
	t.Helper()
	need(t, "mosquitto")
	text := orFatal(os.ReadFile(proofs + "durable/" + name))(t)
	return startTest(t, tempFile(t, name, strings.NewReplacer(pairs...).Replace(string(text))))
}

func startOwners(t *testing.T, store, ttl string, faults ...string) trial {
	t.Helper()
	return startDurable(t, "owners.yaml", "${STORE}", store, "${TTL}", ttl, "${FAULTS}", "["+strings.Join(faults, ", ")+"]")
}

func TestDurableAcrossFiftyKills(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		startDurable(t, "kills.yaml", "${STORE}", store).expect(t, "pass").proves(t, 50)
	})
}

func TestDurableWhenTheOwnerIsKilled(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		tookOver(t, startOwners(t, store, "2s", "{after: 3000 sent, kill: first, restore: false}"))
	})
}

// The lease would outlast the tester's patience, so only a release can hand it over.
func TestDurableWhenTheOwnerStops(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		if o := tookOver(t, startOwners(t, store, "50s", "{after: 3000 sent, stop: first, restore: false}")); o.Counts.Duplicated > 0 {
			t.Errorf("a graceful handover duplicated %d messages", o.Counts.Duplicated)
		}
	})
}

func TestDurableWhenTheOwnerFreezes(t *testing.T) {
	o := tookOver(t, startOwners(t, startPostgres(t).database(t), "2s", "{after: 3000 sent, until: 4000 sent, for: 6s, freeze: first}"))
	if o.count(t, "first.log", "gave up the lease") == 0 {
		t.Error("the frozen owner never gave up")
	}
}

// sourceSession finds the client IDs of the route's source, which alone has this keepalive.
var sourceSession = regexp.MustCompile(`as (\S+) \(p\d, c\d, k41\)`)

// tookOver makes sure that after one fault the second instance went on with the first one's session.
func tookOver(t *testing.T, r trial) outcome {
	t.Helper()
	o := r.expect(t, "pass")
	o.proves(t, 1)
	if o.count(t, "second.log", "became the owner") == 0 {
		t.Error("the standby never took over")
	}
	log := orFatal(os.ReadFile(filepath.Join(o.work, "broker.log")))(t)
	sessions := sourceSession.FindAllStringSubmatch(string(log), -1)
	if len(sessions) < 2 || o.count(t, "broker.log", "as "+sessions[0][1]+" (p5, c0,") != len(sessions) {
		t.Errorf("the owners did not resume one session: %q", sessions)
	}
	return o
}

func TestDurableAcrossDatabaseRestarts(t *testing.T) {
	// Each fault sends a message to this hook, which answers once the test has acted.
	turn := make(chan struct{})
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		for range 2 {
			select {
			case turn <- struct{}{}:
			case <-r.Context().Done():
			}
		}
	}))
	t.Cleanup(hook.Close)
	db := startPostgres(t)
	start := func() { db.start(t) }
	r := startOwners(t, db.database(t), "2s",
		fmt.Sprintf(`{after: 1500 sent, every: 2000 sent, times: 2, run: "bridgectl send %s --count 1 --timeout 30s"}`, hook.URL),
		fmt.Sprintf(`{after: 1800 sent, every: 2000 sent, times: 2, run: "bridgectl send %s --count 1 --timeout 30s"}`, hook.URL))
	for _, act := range []func(){db.stop, start, db.crash, start} {
		select {
		case <-turn:
			act()
			<-turn
		case <-r.stderr.ended.Done():
		}
	}
	o := r.expect(t, "pass")
	o.proves(t, 4)
	if o.count(t, "first.log", "cannot write to the outbox")+o.count(t, "first.log", "gave up the lease") == 0 {
		t.Error("the owner never missed its database")
	}
	if o.count(t, "first.log", postgresPassword)+o.count(t, "second.log", postgresPassword) > 0 {
		t.Error("a log has the database's password")
	}
}

// succeed runs bridgectl to its end, and returns its standard output.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	b := startBridgectl(t, args...)
	if status := b.wait(); status != 0 {
		t.Fatalf("bridgectl %s: status %d\n%.4000s\n%s", args[0], status, &b.stdout, &b.stderr)
	}
	return b.stdout.String()
}

func TestDurableWithABacklog(t *testing.T) {
	const depth = 100_000
	onEachStore(t, func(t *testing.T, store string) {
		target := startMosquitto(t, "max_queued_messages 1000000")
		_ = target.cmd.Process.Kill() // so soon after its start, it may miss a SIGTERM
		target.stop()
		in, sent, received := tempFile(t, "in.jsonl", ""), tempFile(t, "sent.jsonl", ""), tempFile(t, "received.jsonl", "")
		succeed(t, "send", "file:"+in, "--count", fmt.Sprint(depth+100), "--size", "64", "--out", sent)
		routes := tempFile(t, "routes.yaml", fmt.Sprintf(
			"{store: %q, routes: [{id: plant, from: %q, to: %q, delivery: shared_outbox, outbox_depth: %d}]}", store, "file:"+in, target.url("copy"), depth))
		bridge := startBridgectl(t, "run", routes)
		// With the race detector, on a busy machine, this may take longer than await allows.
		filling, cancel := clock.Real{}.WithTimeout(t.Context(), 3*time.Minute)
		defer cancel()
		_ = bridge.stderr.Changed().Until(filling, func() bool { return strings.Contains(bridge.stderr.String(), "the outbox is full") }) // the depth tells
		if list := succeed(t, "outbox", "list", routes); !strings.Contains(list, fmt.Sprintf(" %d ", depth)) {
			t.Fatalf("the outbox does not hold %d messages:\n%s%s", depth, list, &bridge.stderr)
		}

		bridge.signal(t, syscall.SIGSTOP) // so that it sends nothing before the recorder has subscribed
		target.start(t)
		recorder := startBridgectl(t, "record", target.url("copy"), "--out", received, "--expect", sent, "--timeout", "30s")
		recorder.stderr.await(t, "Subscribed")
		bridge.signal(t, syscall.SIGCONT)
		recorder.wait()
		t.Log(succeed(t, "verify", sent, received, "--ordered"))

		bridge.signal(t, syscall.SIGTERM)
		bridge.wait()
		if list := succeed(t, "outbox", "list", routes); list != "" {
			t.Errorf("delivered messages are still stored:\n%s", list)
		}
	})
}

// startHeldTarget returns a server's URL, and for each request that arrives the function that answers it.
func startHeldTarget(t *testing.T) (url string, next func() (accept func())) {
	arrived := make(chan func(), 16)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice a caller who leaves
		held, accept := context.WithCancel(r.Context())
		arrived <- accept
		<-held.Done()
	}))
	t.Cleanup(server.Close)
	return server.URL, func() func() {
		t.Helper()
		ctx, cancel := clock.Real{}.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		select {
		case accept := <-arrived:
			return accept
		case <-ctx.Done():
			t.Fatal("nothing came to the target")
			return nil
		}
	}
}

// The owner is frozen with a delivery that it has yet to write down, so it must try to when it wakes.
func TestDurableAgainstAStaleWrite(t *testing.T) {
	db := startPostgres(t)
	target, next := startHeldTarget(t)
	store := db.database(t)
	routes := tempFile(t, "routes.yaml", fmt.Sprintf(`{store: %q, lease_ttl: 3s, shutdown_timeout: 100ms, monitor: ":0", routes: [
  {id: orders, from: "http://:0/in", to: "%s#timeout=1m", delivery: shared_outbox, exclusive: true}]}`, store, target))
	owner := startBridgectl(t, "run", routes)
	owner.stderr.await(t, "msg=ready")
	address := func(of string) string {
		return "http://" + regexp.MustCompile(of + `.* address=(\S+)`).FindStringSubmatch(owner.stderr.String())[1]
	}
	post := func() { succeed(t, "send", address("msg=listening")+"/in", "--count", "1") }

	// The second message and the third are stored during the first's send, and so claimed together.
	post()
	acceptFirst := next()
	post()
	post()
	acceptFirst()
	acceptSecond := next()
	standby := startBridgectl(t, "run", routes)
	standby.stderr.await(t, "standing by")

	locker := orFatal(pgx.Connect(t.Context(), store))(t)
	orFatal(locker.Exec(t.Context(), "BEGIN; LOCK bridgectl_outbox"))(t)
	acceptSecond()
	next()
	owner.signal(t, syscall.SIGSTOP)
	defer owner.signal(t, syscall.SIGCONT)
	locker.Close(t.Context())

	standby.stderr.await(t, "became the owner")
	next() // held, so that the new owner removes nothing
	depth := func() int64 { return orFatal(postgresStore(t, store).Backlogs(t.Context()))(t)[0].Depth }
	before := depth()
	owner.signal(t, syscall.SIGCONT)
	owner.stderr.await(t, "standing by")
	if !regexp.MustCompile(`gave up the lease.* target=.* event=loss .*fencing token is refused`).MatchString(owner.stderr.String()) {
		t.Errorf("the stale owner's write was not refused:\n%s", &owner.stderr)
	}
	if after := depth(); before < 2 || after != before {
		t.Errorf("the outbox held %d messages before the stale owner woke, and %d after", before, after)
	}
	post() // which it now forwards
	if after := depth(); after != before+1 {
		t.Errorf("the outbox holds %d messages; want %d", after, before+1)
	}

	db.stop()
	api := address("monitor listening")
	shown := succeed(t, "status", api) + succeed(t, "status", api, "--format", "json") + owner.stderr.String() + standby.stderr.String()
	if !strings.Contains(shown, "store_error") || strings.Contains(shown, postgresPassword) {
		t.Errorf("want the store's error, and no password, in:\n%s", shown)
	}
}
