package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/packets"

	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func TestStoreCommandsNeedNoSecrets(t *testing.T) {
	t.Parallel()
	w, source := newWorkdir(t, "TOKEN=a secret", "STORE=kept.db"), "http://"+freeAddress(t)+"/in"
	refusing, down := newHTTPTarget(t, http.StatusBadRequest), newHTTPTarget(t, http.StatusServiceUnavailable)
	routes := fmt.Sprintf(`
monitor_token: ${TOKEN}
routes:
- id: orders
  from: %s
  steps: [{set_header: {key: "${TOKEN}"}}]
  to: ["%s#token=${TOKEN}", "%s#token=${TOKEN}"]
  delivery: shared_outbox
`, source, refusing.URL, down.URL)
	w.routes("store: kept.db" + routes)
	bridge := w.bridge("routes.yaml")
	postAll(t, source, "a")
	bridge.awaitLog(`dead.letter`)
	bridge.stop()

	w.env = nil
	wantMatch(t, w.exec(0, "dlq", "list", "routes.yaml", "--route", "orders"), `\n1 .* orders +`+refusing.URL)
	wantMatch(t, w.exec(0, "dlq", "show", "routes.yaml", "1"), `Payload: +a\n`)
	wantMatch(t, w.exec(2, "dlq", "list", "routes.yaml", "--route", "order"), `no such route`)
	wantMatch(t, w.exec(2, "dlq", "replay", "routes.yaml"), `\$\{TOKEN\} is not set`)
	wantMatch(t, w.exec(0, "outbox", "list", "routes.yaml"), down.URL+` +1 +\d+s\n`)

	for from, mark := range map[string]string{"mqtt://user:${TOKEN}@localhost/in": `\n`, source: ` +\(orphaned`} {
		w.routes("store: kept.db" + strings.NewReplacer(source, from, "delivery: shared_outbox", "").Replace(routes))
		wantMatch(t, w.exec(0, "outbox", "list", "routes.yaml"), down.URL+` +1 +\d+s`+mark)
	}

	w.routes("stor: kept.db" + routes)
	wantMatch(t, w.exec(2, "dlq", "list", "routes.yaml"), `unknown key "stor"`)
	w.routes("store: ${STORE}" + routes)
	wantMatch(t, w.exec(2, "dlq", "list", "routes.yaml"), `routes.yaml:1: \$\{STORE\} is not set`)
	wantMatch(t, w.exec(0, "dlq", "purge", "routes.yaml", "--store", "kept.db", "1"), `Purged 1 letter`)
	wantMatch(t, w.exec(0, "outbox", "purge", "routes.yaml", "--store", "kept.db", "--route", "orders", "--target", down.URL), `Purged 1 message`)
}

func TestCertificatesAreFoundBesideTheRouteFile(t *testing.T) {
	t.Parallel()
	w, target := newWorkdir(t), newHTTPTarget(t, http.StatusOK)
	conf := filepath.Dir(transporttest.NewTLSFiles(t).CA)
	const files = "ca=ca.pem&cert=cert.pem&key=key.pem"
	inner, source := "https://"+freeAddress(t)+"/in", "http://"+freeAddress(t)+"/in"
	routes := fmt.Sprintf("routes:\n- {id: a, from: %q, to: %q}\n- {id: b, from: %q, to: %q}\n", source, inner+"#"+files, inner+"?"+files, target.URL)
	path := filepath.Join(conf, "routes.yaml")
	noError(t, os.WriteFile(path, []byte(routes), 0o600))
	bridge := w.bridge(path)
	postAll(t, source, "a")
	target.wantBodies(t, "a")
	bridge.stop()

	noError(t, os.CopyFS(w.dir, os.DirFS(conf)))
	wantMatch(t, w.exec(0, "validate", path), `is valid`)
	noError(t, os.Rename(transporttest.NewTLSFiles(t).CA, filepath.Join(conf, "ca.pem")))
	wantMatch(t, w.exec(1, "validate", path), `routes.yaml:2: ca: \S+ca.pem differs from ca.pem in the working folder`)
	noError(t, os.Remove(filepath.Join(conf, "ca.pem")))
	wantMatch(t, w.exec(0, "validate", path), `is valid`)

	noError(t, os.WriteFile(filepath.Join(conf, "user.creds"), []byte("BEGIN NATS USER JWT\nBEGIN USER NKEY SEED\n"), 0o600))
	noError(t, os.WriteFile(path, []byte(`routes: {id: a, from: "nats://localhost/in?creds=user.creds", to: "file:out"}`), 0o600))
	wantMatch(t, w.exec(0, "validate", path), `is valid`)
}

// A lockedDoor lets in those who have the password "right", and all once it is unlocked.
type lockedDoor struct {
	openDoor
	unlocked atomic.Bool
}

func (d *lockedDoor) OnConnectAuthenticate(_ *mochi.Client, p packets.Packet) bool {
	return string(p.Connect.Password) == "right" || d.unlocked.Load()
}

func TestAReloadSaysWhetherItsRoutesConnect(t *testing.T) {
	t.Parallel()
	door := new(lockedDoor)
	_, url := mqttBrokerBehind(t, door)
	w := newWorkdir(t)
	routes := func(password string) {
		broker := strings.Replace(url, "://", "://user:"+password+"@", 1)
		w.outboxRoute("orders", broker+"/in", `"`+broker+`/out"`)
	}
	routes("right")
	bridge := w.bridge("routes.yaml")
	routes("wrong")
	for _, end := range []string{`source`, `mqtt://\S+/out`} {
		bridge.awaitLog(`(?s)msg=reloaded.*level=ERROR msg="not connected after the reload[^\n]* route=orders end=` + end + ` error=[^\n]*Bad User Name or Password`)
	}
	wantMatch(t, w.exec(1, "wait", bridge.monitor(), "--timeout", "50ms"), `\n  route orders, source: .*Bad User Name or Password`)
	door.unlocked.Store(true)
	for _, end := range []string{`source`, `mqtt://\S+/out`} {
		bridge.awaitLog(`msg="connected after the reload" route=orders end=` + end)
	}
	bridge.stop()
}
