//go:build unix

package record

import (
	"bytes"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/exec"
)

func TestWhatACommandPrintsAsItEndsIsRecorded(t *testing.T) {
	const command = `sh -c 'trap "echo buffered; exit" TERM; echo first; while :; do :; done'`
	from, err := exec.NewReceiver(&url.URL{Opaque: command}, transport.Options{Ephemeral: true})
	check.NoError(t, err)
	var (
		out   bytes.Buffer
		wrote wait.Latch
	)
	r := &Recorder{
		Patience: ends.Default(), From: from, Out: &out,
		Sort:  func(transport.Envelope) ([]string, bool, error) { return nil, true, nil },
		Wrote: func(int, []string) { wrote.Set(true) },
		Fail:  func(err error) { t.Error(err) },
	}
	r.Timeout = time.Minute
	check.NoError(t, r.Open(t.Context()))
	<-wrote.Done()
	check.NoError(t, r.Close())
	check.Equal(t, "the last line is in the dump", strings.Contains(out.String(), "buffered"), true)
	check.Equal(t, "the trouble", r.Trouble().Cause, "")
}
