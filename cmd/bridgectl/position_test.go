package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
)

// produce appends a message for each payload to in.jsonl.
func (w workdir) produce(payloads ...string) {
	w.t.Helper()
	f, err := os.OpenFile(w.path("in.jsonl"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	noError(w.t, err)
	for _, payload := range payloads {
		_, err = fmt.Fprintf(f, "{\"payload\":%q}\n", payload)
		noError(w.t, err)
	}
	noError(w.t, f.Close())
}

// wantNext fails unless some bodies, of one letter each, are the next to arrive.
func (h *httpTarget) wantNext(t *testing.T, bridge *process, want string) {
	t.Helper()
	if got := h.await(t, bridge, want[len(want)-1:]); got != want {
		t.Errorf("the target got %q, want %q", got, want)
	}
}

func fromFile(to string, more ...string) []string {
	return append([]string{"--from", "file:in.jsonl", "--to", to}, more...)
}

func (w workdir) refused(args ...string) string {
	w.t.Helper()
	return w.exec(2, append([]string{"run"}, args...)...)
}

func TestCorrectingATargetNamesTheChoice(t *testing.T) {
	w, target := newWorkdir(t), newHTTPTarget(t, http.StatusOK)
	w.produce("a")
	bridge := w.bridge(fromFile(target.URL + "/typo")...)
	target.wantNext(t, bridge, "a")
	old := bridge.awaitLog(`msg=started route=(\S+)`)
	bridge.stop()
	w.produce("b")

	wantMatch(t, w.refused(fromFile(target.URL)...), `in\.jsonl keeps a backlog`, "add --id "+old+";", "add --fresh")
	bridge = w.bridge(fromFile(target.URL, "--id", old)...)
	target.wantNext(t, bridge, "b")
	bridge.stop()

	bridge = w.bridge(fromFile(target.URL, "--fresh")...)
	target.wantNext(t, bridge, "ab")
	bridge.stop()
	w.produce("c")
	target.wantNext(t, w.bridge(fromFile(target.URL)...), "c")
}

func TestARouteThatCrashedDoesNotSeemToRun(t *testing.T) {
	t.Parallel()
	w, target := newWorkdir(t), newHTTPTarget(t, http.StatusOK)
	w.routes("lease_ttl: 2s\nroutes: {id: old, from: 'file:in.jsonl', to: '" + target.URL + "'}\n")
	bridge := w.bridge("routes.yaml")
	bridge.signal(syscall.SIGKILL)
	<-bridge.exited.Done()
	wantMatch(t, w.refused(fromFile(target.URL, "--id", "new")...), "add --id old;")
}

func TestBridgesSideBySideRestartInAnyOrder(t *testing.T) {
	t.Parallel()
	w, target := newWorkdir(t), newHTTPTarget(t, http.StatusOK)
	de, fr := fromFile(target.URL+"?country_code=de"), fromFile(target.URL+"?country_code=fr")
	first, second := w.bridge(de...), w.bridge(fr...)
	first.stop()
	second.stop()
	w.produce("a")
	for _, args := range [][]string{fr, de} {
		bridge := w.bridge(args...)
		target.wantNext(t, bridge, "a")
		bridge.stop()
	}
}

func TestRenamingARouteNamesTheChoice(t *testing.T) {
	w, target := newWorkdir(t), newHTTPTarget(t, http.StatusOK)
	save := func(routes ...string) {
		text := "routes:\n"
		for _, keys := range routes {
			text += fmt.Sprintf("- {%s, from: 'file:in.jsonl', to: %q}\n", keys, target.URL)
		}
		noError(t, os.WriteFile(w.path("next.yaml"), []byte(text), 0o600))
		noError(t, os.Rename(w.path("next.yaml"), w.path("routes.yaml")))
	}
	save("id: old")
	bridge := w.bridge("routes.yaml")
	save("id: new")
	bridge.awaitLog(`not reloaded.*position: old.*position: new`)
	w.produce("a")
	target.wantNext(t, bridge, "a")

	save("id: new, position: old")
	bridge.awaitLog(`msg=reloaded changed=1 removed=1`)
	w.produce("b")
	target.wantNext(t, bridge, "b")
	save("id: new, position: old", "id: beside")
	target.wantNext(t, bridge, "ab")
	bridge.stop()

	save("id: new")
	wantMatch(t, w.refused("routes.yaml"), `"position: beside"`)
	save("id: new, position: mistyped", "id: beside")
	wantMatch(t, w.refused("routes.yaml"), `"position: old"`)
	save("id: new, position: old", "id: old")
	wantMatch(t, w.refused("routes.yaml"), `line 2 keeps its position under old too`)
	save("id: new, position: new")
	target.wantNext(t, w.bridge("routes.yaml"), "ab")
}

func TestIDAndFreshNeedURLs(t *testing.T) {
	w := newWorkdir(t)
	wantMatch(t, w.refused("routes.yaml", "--id", "a"), "go with --from")
	wantMatch(t, w.refused("routes.yaml", "--fresh"), "go with --from")
	wantMatch(t, w.refused(fromFile("file:out", "--id", "")...), "must not be empty")
	wantMatch(t, w.refused(fromFile("file:out", "--id", "../a")...), "an ID of letters")
}

func TestAWebhooksPathNeverShows(t *testing.T) {
	const secret = "hunter2"
	refusing, down := newHTTPTarget(t, http.StatusBadRequest), newHTTPTarget(t, http.StatusServiceUnavailable)
	w, path := newWorkdir(t), "/hook/"+secret
	w.outboxRoute("orders", "file:in.jsonl", refusing.URL+path, down.URL+path, "http://"+freeAddress(t)+path)
	w.produce("a")
	bridge := w.bridge("routes.yaml")
	bridge.awaitLog(`dead-lettered`)
	bridge.awaitLog(`send failed.*503`)
	bridge.awaitLog(`send failed.*connection refused`)
	shown := bridge.awaitLog(`target="?(` + down.URL + `/hook/…\w+)`)

	outputs := []string{
		httpGet(bridge.monitor() + "/api/v1/monitor/deephealth"),
		httpGet(bridge.monitor() + "/metrics"),
		w.exec(0, "status", bridge.monitor()),
		bridge.stop(),
		w.exec(0, "dlq", "list"),
		w.exec(0, "dlq", "list", "--format", "json"),
		w.exec(0, "dlq", "show", "1"),
		w.exec(1, "dlq", "replay", "routes.yaml"),
		w.exec(0, "outbox", "list"),
		w.exec(1, "outbox", "replay", "--route", "orders", "--target", shown, "--to", refusing.URL+path),
		w.exec(2, "outbox", "purge", "routes.yaml", "--route", "orders"),
	}
	for _, output := range outputs {
		if strings.Contains(output, secret) || !strings.Contains(output, "/hook/…") {
			t.Errorf("want the path hidden in:\n%s", output)
		}
	}
	for _, to := range []string{"http://127.0.0.1:1" + path + "#typo=1", "http://127.0.0.1:port" + path, "http://127.0.0.1:1" + path + "%zz"} {
		if output := w.refused(fromFile(to)...); strings.Contains(output, secret) {
			t.Errorf("the path shows in: %s", output)
		}
	}
}
