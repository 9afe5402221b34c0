package monitor_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/monitor"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// A rig is one route, whose source has a session that the test plays, and
// whose target takes a message for each value in accept.
type rig struct {
	rt      *runtime.Runtime
	api     http.Handler
	in      memory.Queue
	session *transporttest.Session
	accept  chan error
}

var subscribed = transport.Health{Connected: true, Subscribed: true, ActiveTopics: []string{"a/#"}}

// withRig runs f in a bubble, with the runtime started and the session down.
func withRig(t *testing.T, id string, f func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{session: transporttest.NewSession(), accept: make(chan error)}
		source := struct {
			*memory.Receiver
			*transporttest.Session
		}{r.in.Receiver(), r.session}
		target := memory.SenderFunc(func(ctx context.Context, _ transport.Envelope) error {
			select {
			case err := <-r.accept:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		var err error
		r.rt, err = runtime.New(runtime.Config{Logger: slog.New(slog.DiscardHandler)}, runtime.Route{ID: id, From: source, To: runtime.To(target)})
		check(t, err)
		check(t, r.rt.Start(t.Context()))
		defer func() { check(t, r.rt.Stop(t.Context())) }()
		r.api = monitor.Handler(r.rt, "token\n")
		f(t, r)
	})
}

// ask returns the status and the body of the answer.
func (r *rig) ask(ctx context.Context, method, path string) string {
	w, req := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, method, path, nil)
	req.Header.Set("Authorization", "Bearer token")
	r.api.ServeHTTP(w, req)
	return fmt.Sprint(w.Code, " ", w.Body)
}

func (r *rig) expect(t *testing.T, method, path string, parts ...string) {
	t.Helper()
	got := r.ask(t.Context(), method, path)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s %s: no %q in %s", method, path, part, got)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryLevelIsAnswered(t *testing.T) {
	withRig(t, "r", func(t *testing.T, r *rig) {
		at := func(level runtime.Level) {
			t.Helper()
			for asked := runtime.Live; asked <= runtime.Full; asked++ {
				answer := `200 {"ready":true,"level":%q}`
				if asked > level {
					answer = `503 {"ready":false,"level":%q}`
				}
				r.expect(t, "GET", monitor.ReadyPath+"?level="+asked.String(), fmt.Sprintf(answer, level))
			}
		}
		at(runtime.Running)
		r.session.Report(transport.Connected, transport.Health{Connected: true})
		at(runtime.Connected)
		r.session.Report(transport.Reconciled, subscribed)
		at(runtime.Full)
		r.expect(t, "POST", "/api/v1/routes/r/suspend", "200 {")
		at(runtime.Subscribed)
		check(t, r.rt.Stop(t.Context()))
		at(runtime.Live)
		r.expect(t, "POST", "/api/v1/routes/r/start", "409 route r: the runtime is not running")
	})
}

func TestBadQuery(t *testing.T) {
	withRig(t, "r", func(t *testing.T, r *rig) {
		for _, query := range []string{"level=", "level=down", "level=FULL", "wait=30s"} {
			r.expect(t, "GET", monitor.ReadyPath+"?"+query, "400 ")
		}
	})
}

func TestWaitHoldsTheRequest(t *testing.T) {
	withRig(t, "r", func(t *testing.T, r *rig) {
		answers := make(chan string, 2)
		impatient, leave := context.WithCancel(t.Context())
		for _, ctx := range []context.Context{impatient, t.Context()} {
			go func() { answers <- r.ask(ctx, "GET", monitor.ReadyPath+"?wait=true") }()
		}
		synctest.Wait()
		leave()
		if got := <-answers; !strings.HasPrefix(got, "503") {
			t.Errorf("the caller who left got %s", got)
		}
		r.session.Report(transport.Connected, subscribed)
		if got := <-answers; !strings.HasPrefix(got, "200") {
			t.Errorf("the caller who stayed got %s", got)
		}
	})
}

func TestSessionsAreReported(t *testing.T) {
	withRig(t, "r", func(t *testing.T, r *rig) {
		r.session.Report(transport.Disconnected, transport.Health{Err: errors.New("refused")})
		r.expect(t, "GET", monitor.DeepHealthPath, `"connected":false,"subscribed":false,"active_topics":[],"error":"refused"`)
		r.expect(t, "GET", monitor.MetricsPath, `bridgectl_session_connected{route="r",target=""} 0`, `bridgectl_route_ready{route="r"} 0`)
		r.session.Report(transport.Connected, subscribed)
		r.expect(t, "GET", monitor.DeepHealthPath, `"connected":true,"subscribed":true,"active_topics":["a/#"]}`)
		r.expect(t, "GET", monitor.MetricsPath, `bridgectl_session_connected{route="r",target=""} 1`, "bridgectl_readiness_level 5")
	})
}

func TestMetricsOfANameThatIsNotUTF8(t *testing.T) {
	withRig(t, "r\xff", func(t *testing.T, r *rig) {
		r.expect(t, "GET", monitor.MetricsPath, `bridgectl_route_ready{route="\"r\\xff\""} 0`)
	})
}

func TestACallerWhoLeavesCutsNoDrainShort(t *testing.T) {
	withRig(t, "r", func(t *testing.T, r *rig) {
		r.in.Put(transport.Envelope{ID: "1"})
		synctest.Wait()
		gone, leave := context.WithCancel(t.Context())
		leave()
		go r.ask(gone, "POST", "/api/v1/routes/r/stop")
		synctest.Wait()
		r.expect(t, "GET", monitor.DeepHealthPath, `"state":"stopping","ready":false,"in_flight":1`)
		close(r.accept)
		synctest.Wait()
		r.expect(t, "GET", monitor.DeepHealthPath, `"state":"stopped"`, `"acknowledged":1`)
	})
}
