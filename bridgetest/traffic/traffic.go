// Package traffic makes tagged messages, sends them, and writes a dump of what
// became of each.
package traffic

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"strconv"

	"github.com/bridgectl/bridgectl/internal/kafkawire"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// Traffic describes the messages to send.
type Traffic struct {
	Count int
	Rate  float64 // in messages a second; 0 for no limit
	// From, if set, stands in for the made-up messages. It starts over as often as it takes.
	From *Replay
	// Size pads a made-up payload, with its TID, to so many bytes.
	Size int
	// Mix, if set, varies the made-up messages.
	Mix *Mix
	// Keys is how many Kafka keys take turns on the messages that have none.
	Keys    int
	Headers map[string]string
	Subject string // of a message that has none
	// SourceSubjects, if set, stand in for Subject: one for each of the [Sources].
	SourceSubjects []string
}

// First returns the traffic's first message, with the tagger's next TID.
func (t Traffic) First(tagger *testcontent.Tagger) (transport.Envelope, error) {
	next, stop := iter.Pull2(t.Messages(tagger))
	defer stop()
	e, err, _ := next()
	return e, err
}

// Messages yields tagged messages without end, each with its TID as its ID too.
func (t Traffic) Messages(tagger *testcontent.Tagger) iter.Seq2[transport.Envelope, error] {
	return func(yield func(transport.Envelope, error) bool) {
		source := t.madeUp(tagger)
		if t.From != nil {
			source = t.From.messages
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
			e.ID, e.Subject = e.Headers[testcontent.TIDHeader], cmp.Or(e.Subject, t.subjectOf(numberOf(e.Headers[testcontent.TIDHeader])))
			if t.Keys > 0 {
				t.addKey(e)
			}
			if !yield(e, nil) {
				return
			}
		}
	}
}

// addKey gives a tagged message the key whose turn it is, unless it has one.
func (t Traffic) addKey(e transport.Envelope) {
	_, hasText := e.Headers[kafkawire.Key]
	_, hasBytes := e.Headers[kafkawire.KeyBase64]
	if !hasText && !hasBytes {
		e.Headers[kafkawire.Key] = "key-" + strconv.Itoa(numberOf(e.ID)%t.Keys)
	}
}

// MinSize leaves room for a TID, however long the run.
const MinSize = 64

// fragile is what bridges tend to damage.
const fragile = `"big":9007199254740993,"decimal":0.10000000000000000555111512,"text":"Grüße 世界 🌍 \"<&>\"","nested":{"list":[1,{"none":null}]}`

func (t Traffic) madeUp(tagger *testcontent.Tagger) iter.Seq2[transport.Envelope, error] {
	return func(yield func(transport.Envelope, error) bool) {
		pad := bytes.Repeat([]byte("x"), t.Size)
		for n, payload := 1, []byte(nil); ; n++ {
			e, size := transport.Envelope{}, t.Size
			if t.Mix != nil {
				turn := (n-1)/max(len(t.SourceSubjects), 1) + 1 // so that each source sends the whole mix
				size, e.Payload = t.Mix.shape(turn, t.Size)
				e.Subject = t.Mix.subject(turn, t.subjectOf(n))
				if t.Keys > 0 && t.Mix.isTombstone(turn) {
					e.Headers = map[string]string{kafkawire.Tombstone: "true"}
				}
			}
			if e.Payload == nil {
				payload = appendJSON(payload[:0], strconv.Itoa(n), tagger.Run(), pad[:size])
				e.Payload = payload
			}
			if !yield(e, nil) {
				return
			}
		}
	}
}

// appendJSON makes an object that, with its TID, is as long as pad, unless that is empty.
func appendJSON(payload []byte, number, run string, pad []byte) []byte {
	payload = append(append(append(payload, `{"n":`...), number...), ","+fragile...)
	if len(pad) > 0 {
		room := len(pad) - len(`"_tid":"-","pad":""}`) - len(run) - len(number)
		payload = append(payload, ',')
		if len(payload) > room {
			payload = payload[:1]
		}
		payload = append(append(append(payload, `"pad":"`...), pad[:max(room-len(payload), 0)]...), '"')
	}
	return append(payload, '}')
}
