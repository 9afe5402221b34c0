package main

import (
	"fmt"
	"net/http"
	"testing"
)

func TestAStandbyForwardsAndTakesOver(t *testing.T) {
	t.Parallel()
	for _, delivery := range []string{"direct_hold", "shared_outbox"} {
		t.Run(delivery, func(t *testing.T) {
			t.Parallel()
			w, target := newWorkdir(t), newHTTPTarget(t, http.StatusOK)
			w.routes(fmt.Sprintf("routes:\n- {id: orders, from: '${IN}', to: %q, delivery: %s, exclusive: true}\n", target.URL, delivery))
			instance := func() (*process, string) {
				source := "http://" + freeAddress(t) + "/in"
				w.env = []string{"IN=" + source}
				return w.bridge("routes.yaml"), source
			}
			owner, front := instance()
			standby, back := instance()
			wantMatch(t, w.exec(0, "status", owner.monitor()), `Level: full`, `orders +running, owner +true`)
			wantMatch(t, w.exec(0, "status", standby.monitor()), `Level: full`, `orders +running, standby`)

			postAll(t, front, "a")
			postAll(t, back, "b")
			wantMatch(t, target.await(t, owner, "b"), `^ab$`)
			wantMatch(t, httpGet(owner.monitor()+"/metrics"), `route_owner{route="orders"} 1\n`, `received_total{route="orders"} 2\n`)
			wantMatch(t, httpGet(standby.monitor()+"/metrics"), `route_owner{route="orders"} 0\n`, `forwarded_total{route="orders"} 1\n`)
			wantMatch(t, httpPost(owner.monitor()+"/api/v1/forward?route=orders", "x", "wrong"), `^401`)

			owner.stop()
			wantMatch(t, standby.awaitLog(`became the owner.* token=(\d+)\n`), `^3$`) // 2 went to the release; an expiry takes none
			postAll(t, back, "c")
			wantMatch(t, target.await(t, standby, "c"), `^c$`)
			wantMatch(t, httpGet(standby.monitor()+"/api/v1/monitor/deephealth"), `"role":"owner"`)
			standby.stop()
		})
	}
}

func TestAnExclusiveListenerNeedsAMonitor(t *testing.T) {
	t.Parallel()
	w := newWorkdir(t)
	route := fmt.Sprintf("routes:\n- id: orders\n  from: http://%s/in\n  to: file:out.jsonl\n", freeAddress(t))
	w.routes(route)
	bridge := w.spawn("run", "routes.yaml")
	bridge.awaitLog(`msg=ready`)
	w.routes(route + "  exclusive: true\n")
	wantMatch(t, bridge.awaitLog(`msg=.*reloaded.*\n`), `not reloaded.*needs a monitor`)
	bridge.stop()
	wantMatch(t, w.exec(2, "run", "routes.yaml"), `needs a monitor`)
}
