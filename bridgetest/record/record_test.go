package record

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

func newRecording(q *memory.Queue) Recording {
	return Recording{Patience: ends.Default(), From: q.Receiver(), Out: io.Discard, Subscribed: func() error { return nil }}
}

func TestRecordingWritesBeforeItAcknowledges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q memory.Queue
		q.Put(transport.Envelope{Payload: []byte("the only copy")})
		reader, full := io.Pipe()
		reader.CloseWithError(errors.New("refused"))
		r := newRecording(&q)
		r.Out = full
		_, err := r.Run(t.Context())
		check.Error(t, err, "refused")
		check.Equal(t, "messages in the queue", q.Len(), 1)
	})
}

func TestExpectOnABusyTopic(t *testing.T) {
	for missing, lasts := range []time.Duration{time.Second, 11 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			var q memory.Queue
			r := newRecording(&q)
			r.Expect = filepath.Join(t.TempDir(), "sent.jsonl")
			sent := []transport.Envelope{testcontent.Tag(transport.Envelope{}), testcontent.Tag(transport.Envelope{})}
			lines := dump.Append(nil, testcontent.Tag(transport.Envelope{}), time.Time{}, dump.Unknown)
			for _, e := range sent {
				lines = dump.Append(lines, e, time.Time{}, dump.Acked)
			}
			check.NoError(t, os.WriteFile(r.Expect, lines, 0o600))
			q.Put(sent[missing:]...)
			for i := range 100 {
				defer r.Clock.AfterFunc(time.Duration(i)*300*time.Millisecond, func() { q.Put(transport.Envelope{}) }).Stop()
			}
			began := r.Clock.Now()
			got, err := r.Run(t.Context())
			check.NoError(t, err)
			check.Equal(t, "missing", got.Missing, missing)
			check.Equal(t, "the recording's length", r.Clock.Now().Sub(began), lasts)
		})
	}
}

func TestExpectBehindABridgeThatBatchesAndFilters(t *testing.T) {
	for missing, batch := range []string{`[{"_tid":"b"},{"_tid":"c"}]`, `[{"_tid":"b"}]`} {
		synctest.Test(t, func(t *testing.T) {
			var q memory.Queue
			r := newRecording(&q)
			r.Promise = testcontent.Options{Unwrap: []string{"each"}, ExpectIf: "payload.n > 1"}
			r.Expect = filepath.Join(t.TempDir(), "sent.jsonl")
			const sent = `{"_tid":"a","n":1} {"_tid":"b","n":2} {"_tid":"c","n":3}`
			check.NoError(t, os.WriteFile(r.Expect, []byte(sent), 0o600))
			q.Put(transport.Envelope{Payload: []byte(batch)}, transport.Envelope{Payload: []byte(`[]`)})
			got, err := r.Run(t.Context())
			check.NoError(t, err)
			check.Equal(t, "what was recorded", got, Recorded{Messages: 2, Missing: missing})
		})
	}
}
