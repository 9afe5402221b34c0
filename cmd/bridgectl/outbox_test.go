package main

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
)

// outboxRoute replaces routes.yaml, at a stroke, with one route that has an outbox.
func (w workdir) outboxRoute(id, from string, to ...string) {
	w.t.Helper()
	text := fmt.Sprintf("routes:\n- {id: %s, from: %q, to: [%s], delivery: shared_outbox}\n", id, from, strings.Join(to, ", "))
	noError(w.t, os.WriteFile(w.path("next.yaml"), []byte(text), 0o600))
	noError(w.t, os.Rename(w.path("next.yaml"), w.path("routes.yaml")))
}

// backlog starts a bridge whose target is down, and has it store a, b and c.
func backlog(t *testing.T) (w workdir, bridge *process, source string, down *httpTarget) {
	t.Helper()
	w, source, down = newWorkdir(t), "http://"+freeAddress(t)+"/in", newHTTPTarget(t, http.StatusServiceUnavailable)
	w.outboxRoute("orders", source, down.URL)
	bridge = w.bridge("routes.yaml")
	postAll(t, source, "a", "b", "c")
	return w, bridge, source, down
}

func postAll(t *testing.T, source string, bodies ...string) {
	t.Helper()
	for _, body := range bodies {
		if answer := httpPost(source, body, ""); !strings.HasPrefix(answer, "200 ") {
			t.Fatalf("%s was answered %s", body, answer)
		}
	}
}

// await returns the bodies that arrive, up to a certain one.
func (h *httpTarget) await(t *testing.T, bridge *process, last string) (bodies string) {
	t.Helper()
	for !strings.HasSuffix(bodies, last) {
		select {
		case got := <-h.requests:
			bodies += got.body
		case <-bridge.exited.Done():
			t.Fatalf("the target got %q, and no %s", bodies, last)
		}
	}
	return bodies
}

func TestOutboxKeepsABacklogAcrossAKill(t *testing.T) {
	t.Parallel()
	w, bridge, _, target := backlog(t)
	api, name := bridge.monitor(), regexp.QuoteMeta(target.URL)
	wantMatch(t, w.exec(0, "status", api), `Level: full`, `OUTBOX +DEPTH +OLDEST\norders +`+name+` +3 +\d+s\n`)
	wantMatch(t, httpGet(api+"/api/v1/monitor/deephealth"),
		`"outboxes":\[{"route":"orders","target":"`+name+`","depth":3,"oldest_seconds":[\d.]*[1-9][\d.]*,"orphaned":false}\]`)
	labels := `{route="orders",target="` + name + `"} `
	wantMatch(t, httpGet(api+"/metrics"), `outbox_depth`+labels+`3\n`, `outbox_oldest_seconds`+labels+`\d`, `outbox_orphaned`+labels+`0\n`)

	bridge.signal(os.Kill)
	bridge.exits(-1)
	wantMatch(t, w.exec(0, "outbox", "list", "routes.yaml"), `orders +`+name+` +3 +\d+s\n$`)
	target.status.Store(http.StatusOK)
	bridge = w.bridge("routes.yaml")
	wantMatch(t, target.await(t, bridge, "c"), `^a+bc$`)
	bridge.stop()
	wantMatch(t, w.exec(0, "outbox", "list"), `^No messages`)
	wantMatch(t, w.exec(0, "outbox", "list", "--format", "json"), `^\[\]\n$`)
}

func TestOutboxKeepsWhatAReloadLeavesBehind(t *testing.T) {
	t.Parallel()
	for name, id := range map[string]string{"a new target": "orders", "a new route": "sales"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, bridge, source, old := backlog(t)
			next := newHTTPTarget(t, http.StatusOK)
			w.outboxRoute(id, source, next.URL)
			bridge.awaitLog(`msg=reloaded`)
			bridge.awaitLog(`keeps messages that no route delivers.* route=orders target=` + old.URL + ` messages=3`)
			orphaned := `orders +` + old.URL + ` +3 +\d+s +\(orphaned`
			wantMatch(t, w.exec(0, "status", bridge.monitor()), orphaned)
			wantMatch(t, w.exec(0, "outbox", "list", "routes.yaml"), orphaned)

			replay := []string{"outbox", "replay", "routes.yaml", "--route", "orders", "--to"}
			wantMatch(t, w.exec(1, append(replay, old.URL, "--timeout", "50ms")...), `Replayed 0 of 3 messages`, `Gave up`)
			wantMatch(t, w.exec(0, append(replay, next.URL)...), `^Replayed 3 of 3 messages.\n$`)
			next.wantBodies(t, "a", "b", "c")
			wantMatch(t, w.exec(2, append(replay, next.URL)...), `no such queue`)
			bridge.stop()
		})
	}
}

func TestOutboxReplayTellsWhatWasRefused(t *testing.T) {
	t.Parallel()
	w, bridge, _, _ := backlog(t)
	bridge.stop()
	wantMatch(t, w.exec(1, "outbox", "replay", "--route", "orders", "--to", newHTTPTarget(t, http.StatusBadRequest).URL),
		`Replayed 0 of 3 messages`, `refused 3 messages; see bridgectl dlq`)
	wantMatch(t, w.exec(0, "dlq", "list", "--format", "json"), `"payload":"a".*\n.*"payload":"b".*\n.*"payload":"c".*\n$`)
}

func TestOutboxPurge(t *testing.T) {
	t.Parallel()
	w, bridge, _, target := backlog(t)
	<-target.requests // so it has the queue's lease
	wantMatch(t, w.exec(2, "outbox", "purge", "--route", "orders"), `a bridge is draining`)
	wantMatch(t, w.exec(2, "outbox", "replay", "--route", "orders", "--to", target.URL), `a bridge is draining`)
	bridge.stop()
	for complaint, args := range map[string][]string{
		"choose one queue":      nil,
		"must not be empty":     {"--route", "orders", "--target", ""},
		"no such queue":         {"--route", "order"},
		"there is no store":     {"--route", "orders", "--store", "other.db"},
		"name it with --target": {"routes.yaml", "--route", "orders"},
	} {
		wantMatch(t, w.exec(2, append([]string{"outbox", "purge"}, args...)...), complaint)
	}
	wantMatch(t, w.exec(0, "outbox", "purge", "routes.yaml", "--route", "orders", "--target", target.URL), `^Purged 3 messages.\n$`)
	wantMatch(t, w.exec(0, "outbox", "list"), `^No messages`)
}

func TestAStoresPasswordNeverShows(t *testing.T) {
	t.Parallel()
	closed := newHTTPTarget(t, http.StatusOK).Listener.Addr().String() // it does not speak PostgreSQL
	for _, location := range []string{
		"postgres://me:hush@" + closed + "/db",
		"postgres://me@" + closed + "/db?password=hush",
		"postgres://me:hush@" + closed + "/db?sslmode=sometimes",
		"postgres://me:hush%zz@" + closed,
		"postgres://" + closed + "/hush@" + closed,
		"postgre://me:hush@" + closed,
		"postgres:/me:hush@" + closed,
		"host=127.0.0.1 password=hush",
	} {
		w := newWorkdir(t, "PGCONNECT_TIMEOUT=1")
		w.httpRoute("store: "+location, "http://"+closed)
		if shown := w.exec(2, "run", "routes.yaml") + w.exec(2, "outbox", "list", "--store", location); strings.Contains(shown, "hush") {
			t.Errorf("the password of %s shows in:\n%s", location, shown)
		}
	}
}
