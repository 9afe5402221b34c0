package routefile

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/steps"
	"github.com/bridgectl/bridgectl/transport"
)

func message() transport.Envelope {
	return transport.Envelope{Subject: "in", Headers: map[string]string{"a": "1"}, Payload: []byte(`{"n":9007199254740993}`)}
}

func chain(t *testing.T, list string) runtime.Step {
	t.Helper()
	return runtime.Chain(mustParse(t, oneRoute+"  steps: "+list).Routes[0].Steps...)
}

// Each case runs two messages, and looks at the second.
func TestEveryStep(t *testing.T) {
	const unchanged = `in map[a:1] {"n":9007199254740993}`
	for _, c := range []struct {
		steps, want string
		took        time.Duration
		err         error
	}{
		{`[filter: payload.n > 9007199254740992]`, unchanged, 0, nil},
		{`[filter: '!(payload.n > 0)']`, unchanged, 0, runtime.ErrStop},
		{`[set_header: {A: 1.10, b: {expr: headers.a}, c: ~}]`, `in map[A:1.10 b:1.10 c:] {"n":9007199254740993}`, 0, nil},
		{`[remove_header: A, set_subject: out]`, `out map[] {"n":9007199254740993}`, 0, nil},
		{`[remove_header: [b, a], set_subject: {expr: payload.n}]`, `9007199254740993 map[] {"n":9007199254740993}`, 0, nil},
		{`[transform: '{m: payload.n}']`, `in map[a:1] {"m":9007199254740993}`, 0, nil},
		{`[stop, set_subject: out]`, unchanged, 0, runtime.ErrStop},
		{`[stop: {}]`, unchanged, 0, runtime.ErrStop},
		{`[stop: subject == "in"]`, unchanged, 0, runtime.ErrStop},
		{`[stop: false]`, unchanged, 0, nil},
		{`[delay: 2s]`, unchanged, 4 * time.Second, nil},
		{`[throttle: 4]`, unchanged, 250 * time.Millisecond, nil},
		{`[throttle: 2/m]`, unchanged, 30 * time.Second, nil},
		{`[throttle: 5 / 10m]`, unchanged, 2 * time.Minute, nil},
		{`[circuit_breaker: {failures: 1, open_for: 3s}, filter: payload.n]`, unchanged, 0, steps.ErrExpression},
		{`[circuit_breaker: {failures: 1, reject: true, steps: [filter: payload.n]}]`, unchanged, 0, steps.ErrExpression},
		{`[circuit_breaker: {failures: 1, steps: [filter: true]}, filter: payload.n]`, unchanged, 0, steps.ErrExpression},
	} {
		synctest.Test(t, func(t *testing.T) {
			run, first, e, start := chain(t, c.steps), message(), message(), time.Now()
			_ = run(t.Context(), &first)
			err := run(t.Context(), &e)
			if got := fmt.Sprintf("%s %s %s", e.Subject, e.Headers, e.Payload); got != c.want || !errors.Is(err, c.err) || time.Since(start) != c.took {
				t.Errorf("%s: %s, %v after %v; want %s, %v after %v", c.steps, got, err, time.Since(start), c.want, c.err, c.took)
			}
		})
	}
}

func TestBreakerWithoutStepsGuardsTheTargets(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer server.Close()
	for list, want := range map[string]bool{
		`[circuit_breaker: {failures: 1}]`:                                   true,
		`[circuit_breaker: {failures: 1}, filter: true]`:                     true,
		`[circuit_breaker: {failures: 1, steps: [filter: true]}]`:            false,
		`[circuit_breaker: {steps: [circuit_breaker: {failures: 1}, stop]}]`: false,
	} {
		s := mustParse(t, fmt.Sprintf("routes: [{id: r, from: 'http://:0', to: '%s', steps: %s}]", server.URL, list)).Routes[0].To[0].Sender
		_ = transport.Send(t.Context(), s, message())
		err := transport.Send(t.Context(), s, message())
		if errors.Is(err, steps.ErrCircuitOpen) != want || transport.CapabilitiesOf(s).Address.Display != server.URL {
			t.Errorf("%s: %v, at %q", list, err, transport.CapabilitiesOf(s).Address.Display)
		}
	}
}
