package trial

import (
	"bytes"
	"context"
	"testing"
	"testing/synctest"

	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

func TestAMixHasBinaryPayloadsUnlessACheckReadsThem(t *testing.T) {
	for name, c := range map[string]struct {
		checks testcontent.Options
		binary bool
	}{
		"no expression":              {testcontent.Options{}, true},
		"a subject from the subject": {testcontent.Options{ExpectSubject: "subject"}, true},
		"a condition on the subject": {testcontent.Options{ExpectIf: `subject == "in"`}, true},
		"a condition on the payload": {testcontent.Options{ExpectIf: "payload._tid != nil"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(20)
				r.Mix, r.Size, r.Subject, r.Checks = new(traffic.Mix), 1024, "in", c.checks
				r.bridge = func(_ context.Context, _ int, e transport.Envelope) error {
					e.Payload = bytes.ToValidUTF8(e.Payload, []byte("?"))
					r.out.Put(e)
					return nil
				}
				report := r.judge(t.Context(), t)
				check.Equal(t, "the damage was found", report.Verdict == testcontent.Fail, c.binary)
				check.Equal(t, "the report says that there were only JSON payloads", report.Run.MixedOnlyJSON, !c.binary)
			})
		})
	}
}
