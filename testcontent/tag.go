package testcontent

import (
	"bytes"
	"crypto/rand"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
	"github.com/bridgectl/bridgectl/transport"
)

// A Tagger hands out the TIDs of one run: "<run>-1", "<run>-2" and so on.
// It is safe for concurrent use. Make one with [NewTagger].
type Tagger struct {
	prefix string
	last   atomic.Uint64
}

const runLength = 12 // 60 bits

// NewTagger starts a run with a random ID, so that what earlier runs left in a
// queue cannot stand in for its messages.
func NewTagger() *Tagger {
	return &Tagger{prefix: strings.ToLower(rand.Text()[:runLength]) + "-"}
}

// IsGenerated reports whether a TID has the form that a [Tagger] gives.
func IsGenerated(tid string) bool {
	run, number, _ := strings.Cut(tid, "-")
	return len(run) == runLength && strings.Trim(run, "abcdefghijklmnopqrstuvwxyz234567") == "" &&
		number != "" && strings.Trim(number, "0123456789") == ""
}

var defaultTagger = sync.OnceValue(NewTagger)

// Tag is [Tagger.Tag] in a run that the whole process shares.
func Tag(e transport.Envelope) transport.Envelope { return defaultTagger().Tag(e) }

// Tag returns a copy of e, which shares no memory with it, with the next TID in
// the header [TIDHeader] and, if the payload is a JSON object, in its field
// [TIDField]. An earlier TID is replaced, and all other bytes stay as they are.
func (t *Tagger) Tag(e transport.Envelope) transport.Envelope {
	tid := t.prefix + strconv.FormatUint(t.last.Add(1), 10)
	headers := make(map[string]string, len(e.Headers)+1)
	maps.Copy(headers, e.Headers)
	maps.DeleteFunc(headers, func(name, _ string) bool { return strings.EqualFold(name, TIDHeader) })
	headers[TIDHeader] = tid
	e.Headers, e.Payload = headers, withTID(e.Payload, tid)
	return e
}

// Run returns the run's ID, with which each of its TIDs starts.
func (t *Tagger) Run() string { return strings.TrimSuffix(t.prefix, "-") }

// Owns reports whether t has handed out the TID, which tells this run's
// messages from others on a shared topic.
func (t *Tagger) Owns(tid string) bool {
	digits, ok := strings.CutPrefix(tid, t.prefix)
	seq, err := strconv.ParseUint(digits, 10, 64)
	return ok && err == nil && digits[0] != '0' && seq <= t.last.Load()
}

// withTID copies a payload. In a JSON object it sets every top-level TIDField,
// as parsers disagree on which of several counts, or else adds one in front,
// where it is found soonest and survives a cut.
func withTID(payload []byte, tid string) []byte {
	var (
		value   = []byte(strconv.Quote(tid))
		tagged  []byte
		rest    = payload // what is not yet in tagged
		members int
		d       = jx.DecodeBytes(payload)
	)
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		members++
		old, err := d.Raw()
		if err == nil && string(key) == TIDField {
			start := cap(rest) - cap(old) // both are slices of payload
			tagged = append(append(tagged, rest[:start]...), value...)
			rest = rest[start+len(old):]
		}
		return err
	})
	switch {
	case err != nil || !jsonvalue.AtEnd(d):
		return bytes.Clone(payload)
	case tagged != nil:
		return append(tagged, rest...)
	case members > 0:
		value = append(value, ',')
	}
	inside := bytes.IndexByte(payload, '{') + 1
	return slices.Concat(payload[:inside], []byte(`"`+TIDField+`":`), value, payload[inside:])
}

// ExtractTID returns the TID that [Verify] would find in a message: the header
// [TIDHeader], in any letter case, or else the payload's field [TIDField].
func ExtractTID(e transport.Envelope) (string, bool) {
	tid := usualTID.find(taggedPartsOf(e))
	return string(tid), len(tid) > 0
}
