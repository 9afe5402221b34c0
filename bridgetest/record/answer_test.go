package record

import (
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/http"
	"github.com/bridgectl/bridgectl/transport/memory"
)

func TestAnswers(t *testing.T) {
	type outcome struct {
		status                  http.Status
		took                    time.Duration
		recorded, refused, ever bool
	}
	const patience = 10 * time.Second // the caller's
	for answer, want := range map[Answer]outcome{
		{Status: 204}:                     {status: 204, recorded: true},
		{Status: 302}:                     {status: 302, refused: true},
		{Status: 404}:                     {status: 404, refused: true},
		{Status: 422}:                     {status: 422, refused: true, ever: true},
		{Status: 429}:                     {status: 429, refused: true},
		{Status: 503, Delay: time.Second}: {status: 503, took: time.Second, refused: true},
		{Delay: time.Second}:              {took: time.Second, recorded: true},
		{Delay: time.Minute}:              {took: patience},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got outcome
			r := &Recorder{
				Patience: ends.Default(), From: new(memory.Queue).Receiver(), Out: io.Discard,
				Sort:    func(transport.Envelope) ([]string, bool, error) { return nil, true, nil },
				Wrote:   func(int, []string) { got.recorded = true },
				Refused: func(_ transport.Envelope, forGood bool) { got.refused, got.ever = true, forGood },
			}
			check.NoError(t, r.Open(t.Context()))
			defer r.AnswerWith(answer)()
			ctx, cancel := r.Clock.WithTimeout(t.Context(), patience)
			defer cancel()
			began := r.Clock.Now()
			err := r.Serve(ctx, func() (transport.Envelope, error) { return transport.Envelope{}, nil })
			check.NoError(t, r.Close())
			got.status, _ = errors.AsType[http.Status](err)
			got.took = r.Clock.Now().Sub(began)
			if got != want {
				t.Errorf("%+v gives %+v, want %+v", answer, got, want)
			}
		})
	}
}
