package steps_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/steps"
	"github.com/bridgectl/bridgectl/transport"
)

var errDown = errors.New("down")

func TestSteps(t *testing.T) {
	when := func(source string) *steps.Condition {
		c, err := steps.CompileCondition(source)
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	failing := func(*transport.Envelope) (string, error) { return "", errDown }
	const unchanged = "in map[A:1 b:2]"
	for name, c := range map[string]struct {
		step runtime.Step
		want string
		err  error
	}{
		"set header":     {steps.SetHeader("a", steps.Literal("3")), "in map[a:3 b:2]", nil},
		"failed header":  {steps.SetHeader("a", failing), unchanged, errDown},
		"remove headers": {steps.RemoveHeader("a", "B", "c"), "in map[]", nil},
		"set subject":    {steps.SetSubject(steps.Literal("out")), "out map[A:1 b:2]", nil},
		"failed subject": {steps.SetSubject(failing), unchanged, errDown},
		"filter keeps":   {steps.Filter(when(`payload.n == 9007199254740993`)), unchanged, nil},
		"filter stops":   {steps.Filter(when(`payload.n == 9007199254740992`)), unchanged, runtime.ErrStop},
		"absent is no":   {steps.Filter(when(`payload.absent`)), unchanged, runtime.ErrStop},
		"filter fails":   {steps.Filter(when(`payload.n`)), unchanged, steps.ErrExpression},
		"stop if":        {steps.StopIf(when(`subject == "in"`)), unchanged, runtime.ErrStop},
		"stop if not":    {steps.StopIf(when(`subject == "out"`)), unchanged, nil},
		"stop":           {steps.Stop, unchanged, runtime.ErrStop},
	} {
		const payload = `{ "n": 9007199254740993 }`
		e := transport.Envelope{Subject: "in", Headers: map[string]string{"A": "1", "b": "2"}, Payload: []byte(payload)}
		err := c.step(t.Context(), &e)
		if got := fmt.Sprint(e.Subject, " ", e.Headers); got != c.want || !errors.Is(err, c.err) || string(e.Payload) != payload {
			t.Errorf("%s: %s %s, %v; want %s, %v", name, got, e.Payload, err, c.want, c.err)
		}
	}
}

// expect runs a step in a bubble, and checks its error and the fake time it takes.
func expect(ctx context.Context, t *testing.T, step runtime.Step, subject string, after time.Duration, want error) {
	t.Helper()
	start := time.Now()
	if err := step(ctx, &transport.Envelope{Subject: subject}); !errors.Is(err, want) || time.Since(start) != after {
		t.Errorf("%q: %v after %v; want %v after %v", subject, err, time.Since(start), want, after)
	}
}

func endingIn(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

func TestDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		step := steps.Delay(clock.Real{}, time.Minute)
		expect(t.Context(), t, step, "", time.Minute, nil)
		expect(endingIn(t, time.Second), t, step, "", time.Second, context.DeadlineExceeded)
	})
}

func TestThrottle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		step := steps.Throttle(clock.Real{}, 6, time.Minute)
		expect(t.Context(), t, step, "first", 0, nil)
		expect(endingIn(t, time.Second), t, step, "cancelled", time.Second, context.DeadlineExceeded)
		expect(t.Context(), t, step, "takes that turn", 9*time.Second, nil)

		// Idle time is not saved up for a burst.
		expect(t.Context(), t, steps.Delay(clock.Real{}, time.Hour), "", time.Hour, nil)
		start, passed := time.Now(), make([]time.Duration, 3)
		var wg sync.WaitGroup
		for i := range passed {
			wg.Go(func() {
				if step(t.Context(), nil) == nil {
					passed[i] = time.Since(start)
				}
			})
		}
		wg.Wait()
		slices.Sort(passed)
		if !slices.Equal(passed, []time.Duration{0, 10 * time.Second, 20 * time.Second}) {
			t.Errorf("passed after %v", passed)
		}
	})
}

// obey does what a message's subject says.
func obey(ctx context.Context, e *transport.Envelope) error {
	switch e.Subject {
	case "fail":
		return errDown
	case "bad":
		return steps.ErrExpression
	case "stop":
		return runtime.ErrStop
	case "slow":
		return clock.Wait(ctx, clock.Real{}, 5*time.Second)
	case "panic":
		panic(errDown)
	}
	return nil
}

func TestCircuitBreaker(t *testing.T) {
	type call func(subject string, after time.Duration, want error)
	for name, c := range map[string]struct {
		steps.Breaker
		run func(t *testing.T, step runtime.Step, do call)
	}{
		"defaults": {steps.Breaker{}, func(_ *testing.T, _ runtime.Step, do call) {
			for range 5 {
				do("fail", 0, errDown)
			}
			do("fail", 30*time.Second, errDown)
			do("pass", 30*time.Second, nil)
			do("fail", 0, errDown)
			do("pass", 0, nil)
		}},
		"only failures in a row count": {steps.Breaker{Failures: 2, Reject: true}, func(_ *testing.T, _ runtime.Step, do call) {
			do("fail", 0, errDown)
			do("stop", 0, runtime.ErrStop)
			do("fail", 0, errDown)
			do("fail", 0, errDown)
			do("pass", 0, steps.ErrCircuitOpen)
		}},
		"an expression does not count": {steps.Breaker{Failures: 1, Reject: true}, func(_ *testing.T, _ runtime.Step, do call) {
			do("bad", 0, steps.ErrExpression)
			do("pass", 0, nil)
		}},
		"a panic counts": {steps.Breaker{Failures: 1, Reject: true}, func(_ *testing.T, _ runtime.Step, do call) {
			defer func() { _ = recover(); do("pass", 0, steps.ErrCircuitOpen) }()
			do("panic", 0, nil)
		}},
		"cancelling does not count": {steps.Breaker{Failures: 1}, func(t *testing.T, step runtime.Step, do call) {
			expect(endingIn(t, time.Second), t, step, "slow", time.Second, context.DeadlineExceeded)
			do("fail", 0, errDown)
			expect(endingIn(t, time.Second), t, step, "pass", time.Second, context.DeadlineExceeded)
			expect(endingIn(t, 30*time.Second), t, step, "slow", 30*time.Second, context.DeadlineExceeded)
			do("pass", 0, nil)
		}},
		"one message is on trial": {steps.Breaker{Failures: 1, OpenFor: time.Second}, func(t *testing.T, step runtime.Step, do call) {
			do("fail", 0, errDown)
			go do("slow", 6*time.Second, nil)
			<-endingIn(t, 2*time.Second).Done()
			expect(endingIn(t, time.Second), t, step, "pass", time.Second, context.DeadlineExceeded)
			do("pass", 3*time.Second, nil)
		}},
		"an old success does not close it": {steps.Breaker{Failures: 1, Reject: true}, func(_ *testing.T, _ runtime.Step, do call) {
			var wg sync.WaitGroup
			wg.Go(func() { do("slow", 5*time.Second, nil) })
			synctest.Wait()
			do("fail", 0, errDown)
			wg.Wait()
			do("pass", 0, steps.ErrCircuitOpen)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				step := steps.CircuitBreaker(clock.Real{}, c.Breaker, obey)
				c.run(t, step, func(subject string, after time.Duration, want error) {
					t.Helper()
					expect(t.Context(), t, step, subject, after, want)
				})
			})
		})
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

func TestTransformOfAnEncodedPayload(t *testing.T) {
	for name, c := range map[string]struct{ source, encoding, payload, want string }{
		"gzip":          {"payload.n", "GZIP", gzipped(`{"n":1}`), "1 map[a:b]"},
		"gzip as text":  {"text", "gzip", gzipped("hi"), "hi map[a:b]"},
		"character set": {"payload.n", "utf-8", `{"n":1}`, "1 map[Content-Encoding:utf-8 a:b]"},
		"no change":     {"text", "br", "hi", "hi map[Content-Encoding:br Content-MD5:x a:b]"},
		"cut short":     {"text", "gzip", gzipped("hi")[:14], "expression: cannot unzip the payload: unexpected EOF"},
		"too large":     {"text", "gzip", gzipped(strings.Repeat("x", 16<<20+1)), "expression: cannot unzip the payload: it would be over 16 MiB"},
	} {
		x, err := steps.Compile(c.source)
		if err != nil {
			t.Fatal(err)
		}
		e := transport.Envelope{Headers: map[string]string{"Content-Encoding": c.encoding, "Content-MD5": "x", "a": "b"}, Payload: []byte(c.payload)}
		err = steps.Transform(x)(t.Context(), &e)
		got := fmt.Sprintf("%s %v", e.Payload, e.Headers)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: %.80q; want %q", name, got, c.want)
		}
	}
}
