package kafka

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/bridgectl/bridgectl/internal/kafkawire"
	"github.com/bridgectl/bridgectl/transport"
)

func envelopeOf(r *kgo.Record) transport.Envelope {
	e := transport.Envelope{Subject: r.Topic, Payload: r.Value, Headers: make(map[string]string, len(r.Headers)+4)}
	var awkward map[string]bool
	for _, h := range r.Headers {
		if h.Key == transport.IDHeader {
			e.ID = string(h.Value)
			continue
		}
		_, repeated := e.Headers[h.Key]
		reserved := kafkawire.Reserved(h.Key)
		if !repeated && !reserved {
			e.Headers[h.Key] = string(h.Value)
		}
		if repeated || reserved || h.Value == nil {
			if awkward == nil {
				awkward = map[string]bool{}
			}
			awkward[h.Key] = true
		}
	}
	if awkward != nil {
		e.Headers[kafkawire.Headers] = listHeaders(r.Headers, awkward)
	}
	if r.Key != nil {
		kafkawire.SetKey(e.Headers, r.Key)
	}
	if r.Value == nil {
		e.Headers[kafkawire.Tombstone] = "true"
	}
	if millis := r.Timestamp.UnixMilli(); millis >= 0 {
		e.Headers[kafkawire.Timestamp] = strconv.FormatInt(millis, 10)
	}
	e.Headers[kafkawire.Partition] = strconv.Itoa(int(r.Partition))
	if e.ID == "" {
		e.ID = uuid.NewString()
	}
	return e
}

// listHeaders writes those with some names as in a URL's query. A null has no equals sign.
func listHeaders(headers []kgo.RecordHeader, names map[string]bool) string {
	var items []string
	for _, h := range headers {
		switch {
		case !names[h.Key]:
		case h.Value == nil:
			items = append(items, url.QueryEscape(h.Key))
		default:
			items = append(items, url.QueryEscape(h.Key)+"="+url.QueryEscape(string(h.Value)))
		}
	}
	return strings.Join(items, "&")
}

// listedHeaders undoes listHeaders. It leaves out a header that a step has since changed or removed.
func listedHeaders(headers map[string]string) (listed []kgo.RecordHeader, intact map[string]bool, _ error) {
	list, ok := headers[kafkawire.Headers]
	if !ok {
		return nil, nil, nil
	}
	intact = map[string]bool{}
	for item := range strings.SplitSeq(list, "&") {
		name, value, hasValue := strings.Cut(item, "=")
		name, nameErr := url.QueryUnescape(name)
		value, valueErr := url.QueryUnescape(value)
		if nameErr != nil || valueErr != nil {
			return nil, nil, fmt.Errorf("the header %s is not of the form name=value&name=value", kafkawire.Headers)
		}
		if _, seen := intact[name]; !seen {
			now, there := headers[name]
			intact[name] = kafkawire.Reserved(name) || there && now == value
		}
		h := kgo.RecordHeader{Key: name}
		if hasValue {
			h.Value = append([]byte{}, value...)
		}
		if intact[name] {
			listed = append(listed, h)
		}
	}
	return listed, intact, nil
}

// maxRecord is the most that is offered to a broker, which by default takes about 1 MiB.
const maxRecord = 64 << 20

// anyPartition is the origin of a record that did not come from Kafka.
const anyPartition = -1

// A record is a message that is ready to be produced.
type record struct {
	key, value []byte // nil for null
	headers    []kgo.RecordHeader
	timestamp  time.Time // zero for the present
	origin     int32     // the partition that one without a key came from, or anyPartition
	size       int
}

func recordOf(e transport.Envelope, topic string) (r record, err error) {
	r = record{value: e.Payload, origin: anyPartition}
	if len(e.Payload) == 0 {
		r.value = []byte{}
		if kafkawire.IsTombstone(e.Headers[kafkawire.Tombstone], e.Payload) {
			r.value = nil
		}
	}
	if r.key, err = kafkawire.KeyOf(e.Headers); err != nil {
		return r, err
	}
	if text, ok := e.Headers[kafkawire.Timestamp]; ok {
		millis, err := strconv.ParseInt(text, 10, 64)
		if err != nil || millis < 0 {
			return r, fmt.Errorf("the header %s is not a number of milliseconds since 1970", kafkawire.Timestamp)
		}
		r.timestamp = time.UnixMilli(millis)
	}
	if text, ok := e.Headers[kafkawire.Partition]; ok && r.key == nil {
		if partition, err := strconv.ParseUint(text, 10, 31); err == nil {
			r.origin = int32(partition)
		}
	}
	if r.headers, err = headersOf(e, topic); err != nil {
		return r, err
	}
	if r.size = r.measure(); r.size > maxRecord {
		return r, fmt.Errorf("the message has %d bytes, and the limit is %d", r.size, maxRecord)
	}
	return r, nil
}

// headersOf returns a record's headers in the order of their names.
func headersOf(e transport.Envelope, topic string) ([]kgo.RecordHeader, error) {
	headers, listed, err := listedHeaders(e.Headers)
	if err != nil {
		return nil, err
	}
	headers = slices.Grow(headers, len(e.Headers))
	values := make([]byte, 0, 96) // one allocation serves most records
	add := func(name, value string) {
		start := len(values)
		values = append(values, value...)
		headers = append(headers, kgo.RecordHeader{Key: name, Value: values[start:]})
	}
	for name, value := range e.Headers {
		if !kafkawire.Reserved(name) && !listed[name] && name != transport.IDHeader {
			add(name, value)
		}
	}
	if e.ID != "" {
		add(transport.IDHeader, e.ID)
	}
	if e.LosesSubject(topic) {
		add(transport.SubjectHeader, e.Subject)
	}
	slices.SortStableFunc(headers, func(a, b kgo.RecordHeader) int { return strings.Compare(a.Key, b.Key) })
	return headers, nil
}

// measure returns no less than what a record takes in a batch.
func (r *record) measure() int {
	size := 40 + len(r.key) + len(r.value)
	for _, h := range r.headers {
		size += 10 + len(h.Key) + len(h.Value)
	}
	return size
}
