package main

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestRunFile(t *testing.T) {
	w, target, source := newWorkdir(t, "REGION=eu"), newHTTPTarget(t, http.StatusOK), "http://"+freeAddress(t)+"/in"
	w.routes(fmt.Sprintf(`
monitor: :0
store: own.db
routes:
  - id: orders
    from: %s
    steps:
      - filter: payload.n > 0
      - set_header: {region: "${REGION}"}
    to: %s
`, source, target.URL))
	bridge := w.spawn("run", "routes.yaml")
	bridge.awaitLog(`msg=ready`)

	wantMatch(t, httpPost(source, `{"n":0}`, ""), `^200`)
	target.wantBodies(t)
	wantMatch(t, httpPost(source, "not JSON", ""), `^422 .*expression`)
	wantMatch(t, httpPost(source, `{"n":1}`, "the-caller's"), `^200`)
	wantMatch(t, httpGet(bridge.monitor()+"/metrics"), `stopped_total{route="orders"} 1`, `failed_total{route="orders"} 1`)
	bridge.stop()
	target.Close()
	close(target.requests)
	if got := <-target.requests; got.body != `{"n":1}` || got.header.Get("Region") != "eu" || got.header.Get("Authorization") != "" {
		t.Errorf("the target got %v", got)
	}
	_, err := os.Stat(w.path("own.db"))
	noError(t, err)
}

func TestRunFromFlags(t *testing.T) {
	a, b, source := newHTTPTarget(t, http.StatusOK), newHTTPTarget(t, http.StatusAccepted), "http://"+freeAddress(t)
	bridge := newWorkdir(t).spawn("run", "--from", source, "--to", a.URL, "--to", b.URL, "--log-format", "json")
	bridge.awaitLog(`"msg":"ready"`)
	wantMatch(t, httpPost(source, "hello", ""), `^200`)
	a.wantBodies(t, "hello")
	b.wantBodies(t, "hello")
	for line := range strings.Lines(bridge.stop()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
}

func TestRunDrains(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			w, target := newWorkdir(t), newHTTPTarget(t, holdRequests)
			source := w.httpRoute("", target.URL)
			bridge := w.bridge("routes.yaml")
			answer := target.hold(t, source)
			bridge.signal(signal)
			bridge.awaitLog(`draining`)
			wantMatch(t, httpGet(bridge.monitor()+"/api/v1/monitor/deephealth"), `"in_flight":1`)
			target.release <- http.StatusOK
			wantMatch(t, <-answer, `^200`)
			bridge.exits(0)
		})
	}
}

func TestRunCancelsAStraggler(t *testing.T) {
	for _, c := range []struct {
		name, setting string
		flags         []string
		again         bool
	}{
		{name: "second signal", setting: "shutdown_timeout: 1h", again: true},
		{name: "timeout in the file", setting: "shutdown_timeout: 1ms"},
		{name: "flag over the file", setting: "shutdown_timeout: 1h", flags: []string{"--shutdown-timeout", "1ms"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, target := newWorkdir(t), newHTTPTarget(t, holdRequests)
			source := w.httpRoute(c.setting, target.URL)
			bridge := w.bridge(append(c.flags, "routes.yaml")...)
			answer := target.hold(t, source)
			bridge.signal(syscall.SIGTERM)
			bridge.awaitLog(`draining`)
			if c.again {
				bridge.signal(syscall.SIGINT)
			}
			wantMatch(t, <-answer, `^503 .*the route is stopping`)
			wantMatch(t, bridge.exits(0), `cancelling what is still in flight.* messages=1`)
			wantMatch(t, w.exec(0, "dlq", "list"), `^$`)
		})
	}
}

func TestRunRetriesOnlyTransientErrors(t *testing.T) {
	w, target := newWorkdir(t), newHTTPTarget(t, holdRequests)
	source := w.httpRoute("", target.URL)
	bridge := w.bridge("routes.yaml")
	answer := target.hold(t, source)
	target.status.Store(http.StatusBadRequest)
	target.release <- http.StatusBadGateway
	wantMatch(t, <-answer, `^422 .*400 Bad Request`)
	target.wantBodies(t, "held")
	wantMatch(t, httpGet(bridge.monitor()+"/metrics"), `retries_total{route="orders"} 1\n`)
	wantMatch(t, w.exec(0, "dlq", "list"), `^$`) // the caller has the error instead
}

func TestRunBindsLoopbackWithoutAHost(t *testing.T) {
	w, target := newWorkdir(t), newHTTPTarget(t, http.StatusOK)
	wantMatch(t, w.bridge("--from", "http://:0", "--to", target.URL).monitor(), `^http://127\.0\.0\.1:`)

	// The refusal of a port that is in use names the address that was tried.
	taken := occupy(t).Addr().String()
	port := strings.TrimPrefix(taken, "127.0.0.1")
	wantMatch(t, w.exec(2, "run", "--from", "http://"+port, "--to", target.URL), `route .*`+taken+`.*in use`)
	wantMatch(t, w.exec(2, "run", "--from", "http://:0", "--to", target.URL, "--monitor", port), `monitor: .*`+taken+`.*in use`)
}

func TestRunShowsNoSecret(t *testing.T) {
	w := newWorkdir(t, "IN=hush-in", "PASSWORD=hush/pass", "HOOK=hush-path", "TOKEN=hush-monitor")
	target, source := newHTTPTarget(t, holdRequests), "http://"+freeAddress(t)+"/in"
	w.routes(fmt.Sprintf(`
monitor_token: ${TOKEN}
routes:
  - id: orders
    from: %s?token=${IN}
    to: http://me:${PASSWORD}@%s/${HOOK}?key=hush-query
`, source, target.Listener.Addr()))
	bridge := w.bridge("routes.yaml")
	answer := make(chan string, 1)
	go func() { answer <- httpPost(source, "x", "hush-in") }()
	select {
	case got := <-target.requests:
		wantMatch(t, got.header.Get("Authorization"), `^Basic bWU6aHVzaC9wYXNz$`)
	case early := <-answer:
		t.Fatal(early)
	}
	target.status.Store(http.StatusBadRequest)
	target.CloseClientConnections()

	api := bridge.monitor()
	shown := strings.Join([]string{
		<-answer, httpPost(source, "x", "hush-wrong"),
		httpGet(api + "/api/v1/monitor/deephealth"), httpGet(api + "/metrics"),
		httpPost(api+"/api/v1/routes/orders/stop", "", "hush-monitor"),
		w.exec(0, "status", api), w.exec(2, "status", "me:hush@"+strings.TrimPrefix(api, "http://")),
		w.exec(2, "run", "--from", "http://:0", "--to", "http://me:hush@127.0.0.1:port/?key=hush"),
		bridge.stop(),
	}, "\n")
	wantMatch(t, shown, `^422`, `\n401`, `"state":"stopped"`, `send failed`, `refused a message`)
	if strings.Contains(shown, "hush") || strings.Contains(shown, "bWU6aHVzaC9wYXNz") {
		t.Errorf("a secret shows in:\n%s", shown)
	}
}

func TestABadStoreIsLeftUntouched(t *testing.T) {
	alter := func(statement string) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			db, err := sql.Open("sqlite", path)
			noError(t, err)
			defer db.Close()
			_, err = db.ExecContext(t.Context(), statement)
			noError(t, err)
		}
	}
	for complaint, spoil := range map[string]func(*testing.T, string){
		"newer bridgectl":       alter("PRAGMA user_version = 999"),
		"not a bridgectl store": alter("PRAGMA application_id = 1"),
		"not a database":        func(t *testing.T, path string) { noError(t, os.WriteFile(path, []byte("routes: []\n"), 0o600)) },
		"damaged|malformed":     func(t *testing.T, path string) { noError(t, os.Truncate(path, 5000)) },
	} {
		t.Run(complaint, func(t *testing.T) {
			w := newWorkdir(t)
			w.httpRoute("", newHTTPTarget(t, http.StatusOK).URL)
			w.seed(deadLetter("orders", "", "x"))
			path := w.path("bridge.db")
			spoil(t, path)
			before, err := os.ReadFile(path)
			noError(t, err)
			for _, args := range [][]string{{"run", "routes.yaml"}, {"dlq", "purge", "--all"}} {
				wantMatch(t, w.exec(2, args...), `bridge\.db`, complaint)
			}
			if after, err := os.ReadFile(path); err != nil || !bytes.Equal(before, after) {
				t.Errorf("the store has changed (error: %v)", err)
			}
		})
	}
}
