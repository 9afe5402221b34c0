package main

import (
	"fmt"
	"net/http"
	"os"
	"testing"
)

func TestReloadDrainsAndRestarts(t *testing.T) {
	t.Parallel()
	w, old, next := newWorkdir(t), newHTTPTarget(t, holdRequests), newHTTPTarget(t, http.StatusOK)
	source := w.httpRoute("", old.URL)
	bridge := w.bridge("routes.yaml")
	answer := old.hold(t, source)

	w.routes("routes: [\n")
	bridge.awaitLog(`not reloaded; the old routes keep running`)
	w.routes(fmt.Sprintf("\nroutes:\n- {id: orders, from: %q, to: %q}\n", source, next.URL))
	bridge.awaitLog(`msg="intake closed"`)
	old.release <- http.StatusOK
	wantMatch(t, <-answer, `^200 `)

	bridge.awaitLog(`msg=reloaded changed=1 removed=0`)
	wantMatch(t, httpPost(source, "after", ""), `^200 `)
	old.wantBodies(t)
	next.wantBodies(t, "after")
	bridge.stop()
}

func TestValidateRefusesFeedback(t *testing.T) {
	t.Parallel()
	w := newWorkdir(t)
	w.routes(`routes:
- {id: a, from: "http://:8080/in", to: "http://localhost:8080/in"}
- {id: b, from: "file:a.jsonl", to: ["file:b.jsonl", "file:./a.jsonl"]}
- {id: c, from: "sse://localhost:8080/events", to: "sse://:8080/events"}
- {id: d, from: "mqtt://localhost/plant/#", to: "mqtt://localhost"}
- {id: e, from: "mqtt://localhost/plant/#", to: "mqtt://localhost", steps: {set_subject: {expr: payload.to}}}
`)
	wantMatch(t, w.exec(1, "validate", "routes.yaml"), `^[^\n]*routes.yaml:2: the route would feed itself.*\n.*:3: .* to file:./a.jsonl\n.*:4: .*\n.*:5: .*\n$`)
}

func TestAnUnreadableLineIsDeadLettered(t *testing.T) {
	t.Parallel()
	w, target := newWorkdir(t), newHTTPTarget(t, http.StatusOK)
	noError(t, os.WriteFile(w.path("in.jsonl"), []byte("{\"payload\":\"a\"}\nnonsense\n{\"payload\":\"b\"}\n"), 0o600))
	bridge := w.bridge("--from", "file:in.jsonl", "--to", target.URL)
	wantMatch(t, (<-target.requests).body+(<-target.requests).body, `^ab$`)
	bridge.stop()
	wantMatch(t, w.exec(0, "dlq", "list", "--format", "json"), `^[^\n]*\n$`, `"payload":"nonsense"`, `in.jsonl: the line at byte 16`)
}
