package runtime_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/internal/cluster"
	"github.com/bridgectl/bridgectl/runtime/monitor"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
	bridgehttp "github.com/bridgectl/bridgectl/transport/http"
)

// A listener is a source whose messages a standby forwards.
type listener struct{ *source }

func (listener) Capabilities() transport.Capabilities {
	return transport.Capabilities{ListensAt: func() string { return "" }}
}

// An instance serves its monitor on a socket, and so runs in real time.
type instance struct {
	*rig
	asked  atomic.Int64 // by standbys
	detour atomic.Pointer[http.HandlerFunc]
}

// forwarding starts an owner and a standby. The standby's source is from, if that is set.
func forwarding(t *testing.T, from transport.Receiver) (owner, standby *instance) {
	r := &rig{T: t, cfg: runtime.Config{Logger: slog.New(slog.DiscardHandler), RetryMin: time.Microsecond}}
	r.route = runtime.Route{ID: "r", To: runtime.To(&r.out), Exclusive: true}
	owner, standby = &instance{rig: r}, &instance{rig: r.peer()}
	owner.run(nil)
	standby.run(from)
	return owner, standby
}

func (i *instance) run(from transport.Receiver) {
	i.route.From = (listener{i.requests()})
	if from != nil {
		i.route.From = from
	}
	server := httptest.NewUnstartedServer(nil)
	i.Cleanup(server.Close)
	i.cfg.Advertise = "http://" + server.Listener.Addr().String()
	i.build()
	api := monitor.Handler(i.rt, "")
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i.asked.Add(1)
		if i.detour.Load() != nil {
			i.detour.Load().ServeHTTP(w, r)
			return
		}
		api.ServeHTTP(w, r)
	})
	server.Start()
	i.must(i.rt.Start(i.Context()))
	i.must(i.rt.WaitLevel(i.Context(), runtime.Full))
}

func (i *instance) post(id string) error {
	return i.route.From.(listener).Serve(i.Context(), reading(id))
}

// usurp gives the route's lease to a holder, behind the owner's back.
func (r *rig) usurp(h store.Holder, lasting time.Duration) {
	_, err := r.link().Store.Acquire(r.Context(), routeLease, h, lasting, true)
	r.must(err)
}

const routeLease = `route "r"`

func reading(id string) func() (transport.Envelope, error) {
	return func() (transport.Envelope, error) { return transport.Envelope{ID: id}, nil }
}

func TestAStandbyForwardsUntilItOwns(t *testing.T) {
	a, b := forwarding(t, nil)
	a.must(b.post("1"))
	a.must(a.post("2"))
	a.must(a.stop())
	b.must(b.rt.WaitRouteReady(b.Context(), "r"))
	b.must(b.post("3"))
	equal(a.rig, "delivered", a.out.ids()+", "+b.out.ids(), "1 2, 3")
	equal(b.rig, "forwarded", b.runner.Health(b.Context()).Forwarded, 1)
}

func TestARefusalIsPassedBackAndNotRetried(t *testing.T) {
	a, b := forwarding(t, nil)
	a.out.fail(errRefused)
	err := b.post("1")
	b.says(err, "1: refused")
	equal(b.rig, "permanent", transport.IsPermanent(err), true)
	equal(a.rig, "attempts", a.asked.Load(), 1)
}

func TestForwardingIsTriedThreeTimes(t *testing.T) {
	a, b := forwarding(t, nil)
	a.must(a.runner.Suspend())
	err := b.post("1")
	b.says(err, "503: the route is suspended")
	equal(b.rig, "permanent", transport.IsPermanent(err), false)
	equal(a.rig, "attempts", a.asked.Load(), 3)

	a.must(a.runner.Resume())
	a.detour.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		a.detour.Store(nil)
		w.WriteHeader(http.StatusBadGateway)
	})))
	b.must(b.post("2"))
	equal(a.rig, "delivered", a.out.ids(), "2")
}

func TestTheOwnerRefusesAWrongToken(t *testing.T) {
	a, b := forwarding(t, nil)
	a.usurp(store.Holder{ID: "other", Address: a.cfg.Advertise, Secret: "wrong"}, time.Hour)
	b.says(b.post("1"), "401")
	equal(a.rig, "attempts", words(&a.out.attempts), "")
}

func TestAMessageIsNeverForwardedTwice(t *testing.T) {
	a, b := forwarding(t, nil)
	former, err := a.link().Lease(a.Context(), routeLease)
	a.must(err)
	a.must(a.runner.Stop(a.Context()))
	b.must(b.rt.WaitRouteReady(b.Context(), "r"))
	a.must(a.runner.Start(a.Context()))

	a.says(cluster.Forward(a.Context(), b.rt.Client(), former.Holder, "r", transport.Envelope{ID: "1"}), "does not own")
	equal(b.rig, "attempts", b.asked.Load(), 0)
	a.must(a.post("2"))
	equal(b.rig, "delivered", b.out.ids(), "2")
}

func TestAStandbyAnswers503WithNoKnownOwner(t *testing.T) {
	from, err := bridgehttp.NewReceiver(&url.URL{Scheme: "http", Host: "127.0.0.1:0", Path: "/in"}, transport.Options{})
	if err != nil {
		t.Fatal(err)
	}
	a, b := forwarding(t, from)
	post := func() int {
		req, err := http.NewRequestWithContext(b.Context(), http.MethodPost, "http://"+from.Addr()+"/in", strings.NewReader("hello"))
		b.must(err)
		req.Close = true
		resp, err := http.DefaultTransport.RoundTrip(req)
		b.must(err)
		b.must(resp.Body.Close())
		return resp.StatusCode
	}
	equal(b.rig, "status class", post()/100, 2)
	equal(a.rig, "delivered", len(a.out.accepted.all()), 1)
	b.link().fail(errStore, "Acquire")
	a.must(a.stop())
	equal(b.rig, "status", post(), http.StatusServiceUnavailable)
}

// frozen takes requests, and answers none.
type frozen struct{}

func (frozen) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestAForwardToAFrozenOwnerEndsWithItsLeaseOrAStop(t *testing.T) {
	forwardTo := func(r *rig, lasting time.Duration) *call {
		from := r.requests()
		r.route.From = listener{from}
		r.usurp(store.Holder{ID: "other", Address: "frozen://owner"}, lasting)
		r.start()
		r.rt.Client().RegisterProtocol("frozen", frozen{})
		return r.begin(func() error { return from.Serve(r.Context(), reading("1")) })
	}
	withPair(t, runtime.DirectHold, func(r, _ *rig) {
		post := forwardTo(r, ttl)
		r.pass(ttl - time.Second)
		post.waits()
		r.pass(2 * time.Second)
		r.must(post.result())
		equal(r, "delivered", r.out.ids(), "1")
	})
	withPair(t, runtime.DirectHold, func(r, _ *rig) {
		post, stop := forwardTo(r, time.Hour), r.begin(r.stop)
		stop.waits()
		r.pass(runtime.DefaultShutdownTimeout)
		r.must(stop.result())
		r.says(post.result(), "cannot reach")
	})
}
