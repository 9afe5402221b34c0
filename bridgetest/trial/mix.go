package trial

import (
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// allowRaw says whether mixed traffic may have payloads that are not JSON, and so hold no TID.
func (t *running) allowRaw(allowed bool) {
	if t.Mix == nil {
		return
	}
	mix := *t.Mix
	mix.Raw = allowed
	for _, to := range t.To {
		mix.Fit(to)
	}
	t.Mix, t.sending.Mix, t.run.MixedOnlyJSON = &mix, &mix, !mix.Raw
}

// carriesRaw reports whether the probes have shown that every branch gets the TID
// header, and no check needs to look into a payload.
func (t *running) carriesRaw() bool {
	return !slices.ContainsFunc(t.branches, func(b *branch) bool {
		c := b.Checks
		looksInside := len(c.Unwrap)+len(c.SentUnwrap) > 0 || c.ExpectPayload+c.TIDField != "" || strings.HasPrefix(c.OrderBy, "field:")
		return looksInside || b.matcher.ReadsPayload() || b.probeLostHeader.Load()
	})
}

func hasTIDHeader(e transport.Envelope) bool {
	_, found := testcontent.ExtractTID(transport.Envelope{Headers: e.Headers})
	return found
}
