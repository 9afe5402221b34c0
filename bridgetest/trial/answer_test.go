package trial

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/record"
	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/http"
	"github.com/bridgectl/bridgectl/transport/memory"
	"github.com/bridgectl/bridgectl/transport/open"
)

func TestAnAnswerWithNothingOnItsWayStillMeetsARequest(t *testing.T) {
	from, err := open.Receiver("http://127.0.0.1:0/a", open.Options{})
	check.NoError(t, err)
	r := newRig(5)
	r.From, r.Quiet, r.Timeout = from, time.Millisecond, time.Minute
	r.To = traffic.Sources{memory.SenderFunc(func(ctx context.Context, e transport.Envelope) error {
		to, err := open.Sender("http://"+from.(*http.Receiver).Addr()+"/a", open.Options{})
		if err != nil {
			return err
		}
		if err := to.Open(ctx); err != nil {
			return err
		}
		defer to.Close(ctx)
		return transport.Send(ctx, to, e)
	})}
	r.Faults = []Fault{{Name: "answer 503", After: 5, Arrived: true, For: time.Millisecond, Answer: &Answer{Answer: record.Answer{Status: 503}}}}
	report := r.judge(t.Context(), t)
	wantVerdict(t, report, testcontent.Pass, "")
	if report.Run.Refusals.Requests == 0 {
		t.Error("no request was refused, so a bridge that ignores the status would have passed")
	}
}

func TestAnAnswerWaitsForALateCaller(t *testing.T) {
	p := ends.Default()
	for _, late := range []time.Duration{p.Timeout / 2, p.Timeout * 2} {
		synctest.Test(t, func(t *testing.T) {
			run := &running{Test: Test{Patience: p}, tally: newTally(p, 0)}
			run.branches = []*branch{{Branch: Branch{From: new(http.Receiver)}, arrivals: &arrivals{owed: 1}}}
			defer p.Clock.AfterFunc(late, run.tally.noteAnswer).Stop()
			began := p.Clock.Now()
			met, err := run.awaitCaller(t.Context(), Answer{})
			check.NoError(t, err)
			check.Equal(t, "met", met, late < p.Timeout)
			check.Equal(t, "the wait", p.Clock.Now().Sub(began), min(late, p.Timeout))
		})
	}
}
