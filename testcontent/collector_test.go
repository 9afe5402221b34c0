package testcontent_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

func ExampleCollector() {
	var c testcontent.Collector
	go func() { // a bridge that delivers its first message twice
		first := testcontent.Tag(transport.Envelope{})
		c.Add(first)
		c.Add(first)
		c.Add(testcontent.Tag(transport.Envelope{}))
	}()

	err := c.Wait(context.Background(), 2)
	fmt.Println(err, len(c.Envelopes()), testcontent.CountUnique(c.Envelopes()))
	// Output: <nil> 3 2
}

func TestCollectorWaitsForUniqueTIDs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c testcontent.Collector
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error, 3)
		for _, n := range []int{2, 2, 3} {
			go func() { done <- c.Wait(ctx, n) }()
		}
		a, b := testcontent.Tag(transport.Envelope{}), testcontent.Tag(transport.Envelope{})
		for _, e := range []transport.Envelope{a, a, {}, b} {
			synctest.Wait()
			if len(done) > 0 {
				t.Fatalf("a wait ended after %v", c.Envelopes())
			}
			c.Add(e)
		}
		if err := errors.Join(<-done, <-done); err != nil {
			t.Error(err)
		}
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "2 of 3") {
			t.Errorf("got %v", err)
		}
		if err := c.Wait(ctx, 2); err != nil {
			t.Errorf("enough had arrived, but got %v", err)
		}
	})
}

func TestCollectorKeepsCopies(t *testing.T) {
	var c testcontent.Collector
	e := transport.Envelope{Headers: map[string]string{"a": "b"}, Payload: []byte("text")}
	c.Add(e)
	clear(e.Headers)
	clear(e.Payload)
	clear(c.Envelopes())
	if got := c.Envelopes()[0]; got.Headers["a"] != "b" || string(got.Payload) != "text" {
		t.Errorf("got %+v", got)
	}
}
