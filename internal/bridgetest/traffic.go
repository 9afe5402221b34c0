// Package bridgetest puts tagged traffic through a bridge, records what comes
// out, and breaks things along the way.
package bridgetest

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"maps"
	"os"
	"strconv"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

// Traffic describes the messages to send.
type Traffic struct {
	// Count is how many. With From, 0 is each of its messages once, and more than
	// it has starts over.
	Count int
	Rate  float64 // in messages a second; 0 for no limit
	// From is a dump whose messages stand in for the made-up ones.
	From string
	// Size pads a made-up payload, with its TID, to so many bytes.
	Size    int
	Headers map[string]string
	Subject string // of a message that has none
}

// messages yields the traffic, tagged, with each TID as the ID too.
func (t Traffic) messages(tagger *testcontent.Tagger) iter.Seq2[transport.Envelope, error] {
	return func(yield func(transport.Envelope, error) bool) {
		n, source := 0, t.madeUp(tagger)
		if t.From != "" {
			source = t.replayed
		}
		for e, err := range source {
			if err != nil {
				yield(e, err)
				return
			}
			if e.Headers == nil {
				e.Headers = t.Headers
			} else {
				maps.Copy(e.Headers, t.Headers)
			}
			e = tagger.Tag(e)
			e.ID, e.Subject = e.Headers[testcontent.TIDHeader], cmp.Or(e.Subject, t.Subject)
			if n++; !yield(e, nil) || n == t.Count {
				return
			}
		}
	}
}

// fragile is what bridges tend to damage.
const fragile = `"big":9007199254740993,"decimal":0.10000000000000000555111512,"text":"Grüße 世界 🌍 \"<&>\"","nested":{"list":[1,{"none":null}]}`

func (t Traffic) madeUp(tagger *testcontent.Tagger) iter.Seq2[transport.Envelope, error] {
	return func(yield func(transport.Envelope, error) bool) {
		pad := bytes.Repeat([]byte("x"), t.Size)
		for n, payload := 1, []byte(nil); ; n++ {
			number := strconv.Itoa(n)
			payload = append(append(append(payload[:0], `{"n":`...), number...), ","+fragile...)
			if t.Size > 0 {
				room := t.Size - len(`"_tid":"-","pad":""}`) - len(tagger.Run()) - len(number)
				if payload = append(payload, ','); len(payload) > room {
					payload = payload[:1]
				}
				payload = append(append(append(payload, `"pad":"`...), pad[:max(room-len(payload), 0)]...), '"')
			}
			if payload = append(payload, '}'); !yield(transport.Envelope{Payload: payload}, nil) {
				return
			}
		}
	}
}

func (t Traffic) replayed(yield func(transport.Envelope, error) bool) {
	for again := true; again; again = t.Count > 0 {
		empty := true
		for r, err := range records(t.From) {
			if err == nil && r.Damage != dump.Intact {
				err = fmt.Errorf("%s:%d: the tool that wrote this dump did not keep the payload as it was", t.From, r.Line)
			}
			if empty = false; err != nil {
				yield(transport.Envelope{}, err)
				return
			}
			if !yield(r.Envelope(), nil) {
				return
			}
		}
		if empty {
			yield(transport.Envelope{}, fmt.Errorf("%s has no more messages", t.From))
			return
		}
	}
}

// records yields the records of a dump, up to the first that cannot be read.
func records(path string) iter.Seq2[*dump.Record, error] {
	return func(yield func(*dump.Record, error) bool) {
		f, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer f.Close()
		reader, err := dump.NewReader(path, f, dump.Options{})
		if err != nil {
			yield(nil, err)
			return
		}
		defer reader.Close()
		for r, err := range reader.Records() {
			if err == nil && r.Err != nil {
				err = fmt.Errorf("%s:%d: %w", path, r.Line, r.Err)
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
	}
}
