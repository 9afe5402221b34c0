package main

import (
	"net/http"
	"strings"
	"testing"
)

func TestMonitorReports(t *testing.T) {
	w, target := newWorkdir(t), newHTTPTarget(t, holdRequests)
	source := w.httpRoute("", target.URL)
	api := w.bridge("routes.yaml").monitor()
	answer := target.hold(t, source)

	wantMatch(t, httpGet(api+"/api/v1/monitor/ready"), `^200 {"ready":true,"level":"full"}`)
	wantMatch(t, httpGet(api+"/api/v1/monitor/ready?level=up"), `^400 .*live, running, connected, subscribed, full`)
	health := `{"level":"full","sessions":\[\],"routes":\[{"id":"orders","state":"running","ready":true,"in_flight":1,`
	wantMatch(t, httpGet(api+"/api/v1/monitor/deephealth"), `^200 `+health)
	wantMatch(t, w.exec(0, "status", api, "--format", "json"), `^`+health)
	for _, url := range []string{api, api + "/", api + "/metrics", api + "/api/v1/monitor/ready?level=live", strings.TrimPrefix(api, "http://127.0.0.1")} {
		wantMatch(t, w.exec(0, "status", url), `^Level: full\n`, `\norders +running +true +1 +1 +0 +0 +0 +0\n`)
	}
	wantMatch(t, httpGet(api+"/metrics"), `\nbridgectl_messages_in_flight{route="orders"} 1\n`)

	target.release <- http.StatusOK
	wantMatch(t, <-answer, `^200`)
	wantMatch(t, httpGet(api+"/metrics"), `# TYPE bridgectl_messages_acknowledged_total counter`,
		`\nbridgectl_messages_acknowledged_total{route="orders"} 1\n`, `\nbridgectl_readiness_level 5\n`, `\ngo_goroutines `)
}

func TestMonitorControlsRoutes(t *testing.T) {
	w, target := newWorkdir(t), newHTTPTarget(t, http.StatusOK)
	source := w.httpRoute("monitor_token: sesame", target.URL)
	api := w.bridge("routes.yaml").monitor()
	for _, step := range []struct{ action, answer, ready, message string }{
		{"orders/suspend", `^200 .*"suspended"`, `^503 .*"subscribed"`, `^503 .*suspended`},
		{"orders/resume", `^200 .*"running"`, `^200`, `^200`},
		{"orders/stop", `^200 .*"stopped"`, `^503`, ""},
		{"orders/resume", `^409`, `^503`, ""},
		{"orders/start", `^200 .*"running"`, `^200`, `^200`},
		{"orders/start", `^200 .*"running"`, `^200`, ""},
		{"orders/restart", `^404 the actions`, `^200`, ""},
		{"others/stop", `^404 no such route`, `^200`, ""},
	} {
		wantMatch(t, httpPost(api+"/api/v1/routes/"+step.action, "", "sesame"), step.answer)
		wantMatch(t, httpGet(api+"/api/v1/monitor/ready"), step.ready)
		if step.message != "" {
			wantMatch(t, httpPost(source, step.action, ""), step.message)
		}
	}
	target.wantBodies(t, "orders/resume", "orders/start")
}

func TestMonitorControlNeedsTheToken(t *testing.T) {
	for _, c := range []struct{ name, setting, env, sent, want string }{
		{"none configured", "", "", "", `^403`},
		{"none configured, one sent", "", "", "sesame", `^403`},
		{"none sent", "monitor_token: sesame", "", "", `^401`},
		{"a prefix", "monitor_token: sesame", "", "ses", `^401`},
		{"the environment's comes first", "monitor_token: sesame", "other", "sesame", `^401`},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorkdir(t, "BRIDGECTL_MONITOR_TOKEN="+c.env)
			w.httpRoute(c.setting, newHTTPTarget(t, http.StatusOK).URL)
			api := w.bridge("routes.yaml").monitor()
			for _, action := range []string{"start", "resume", "suspend", "stop"} {
				wantMatch(t, httpPost(api+"/api/v1/routes/orders/"+action, "", c.sent), c.want)
			}
			wantMatch(t, httpGet(api+"/api/v1/monitor/ready"), `^200`)
		})
	}
}

func TestWaitBeforeTheBridgeStarts(t *testing.T) {
	w, socket := newWorkdir(t), occupy(t)
	address := socket.Addr().String()
	w.httpRoute("", newHTTPTarget(t, http.StatusOK).URL)
	waiter := w.spawn("wait", address)
	go func() {
		<-waiter.exited.Done()
		socket.Close()
	}()
	firstTry, err := socket.Accept()
	noError(t, err)
	socket.Close()
	firstTry.Close()

	w.spawn("run", "routes.yaml", "--monitor", address)
	wantMatch(t, waiter.exits(0), `^$`)
}

func TestWaitForALevel(t *testing.T) {
	w := newWorkdir(t, "BRIDGECTL_MONITOR_TOKEN=sesame\n")
	w.httpRoute("", newHTTPTarget(t, http.StatusOK).URL)
	api := w.bridge("routes.yaml").monitor()
	wantMatch(t, httpPost(api+"/api/v1/routes/orders/suspend", "", "sesame"), `^200`)

	waiter := w.spawn("wait", api)
	w.exec(0, "wait", api, "--level", "subscribed")
	wantMatch(t, w.exec(1, "wait", api, "--timeout", "100ms"), `^Not full after 100ms: the level was `)
	wantMatch(t, w.exec(0, "status", api), `^Level: subscribed`, `orders +suspended +false`)
	if waiter.exited.Err() != nil {
		t.Error("wait ended below its level")
	}
	wantMatch(t, httpPost(api+"/api/v1/routes/orders/resume", "", "sesame"), `^200`)
	waiter.exits(0)
}

func TestOnlyAMonitorCounts(t *testing.T) {
	w, stranger, silent := newWorkdir(t), newHTTPTarget(t, http.StatusOK).URL, occupy(t).Addr().String()
	wantMatch(t, w.exec(2, "status", stranger), `the level is down: .*not a bridgectl monitor's`)
	wantMatch(t, w.exec(2, "status", silent, "--timeout", "10ms"), `the level is down`)
	for _, url := range []string{stranger, silent} {
		wantMatch(t, w.exec(1, "wait", url, "--level", "live", "--timeout", "100ms"), `the level was down`)
	}
}
