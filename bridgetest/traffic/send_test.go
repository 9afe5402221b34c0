package traffic

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

func TestRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		to := memory.SenderFunc(func(context.Context, transport.Envelope) error { return nil })
		patience := ends.Default()
		began := patience.Clock.Now()
		counts, err := Sending{Patience: patience, Traffic: Traffic{Count: 21, Rate: 10}, To: to, Out: io.Discard}.Run(t.Context())
		check.NoError(t, err)
		check.Equal(t, "acked", counts.Acked, 21)
		check.Equal(t, "the run's length", patience.Clock.Now().Sub(began), 2*time.Second)
	})
}
