package dump

import (
	"bytes"
	"cmp"

	"github.com/bridgectl/bridgectl/internal/jsonl"
	"github.com/bridgectl/bridgectl/internal/kafkawire"
)

// startsWithKafka reports whether a dump in our own format was sent to Kafka or
// recorded there. Its keys and tombstones are then in headers.
func startsWithKafka(text []byte) bool {
	line, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte("\n"))
	messages, err := jsonl.Decode(line)
	if err != nil || len(messages) == 0 {
		return false
	}
	headers := messages[0].Headers
	return cmp.Or(headers[kafkawire.Partition], headers[kafkawire.Key], headers[kafkawire.KeyBase64]) != ""
}

// readKafkaHeaders sets the fields that those headers stand for.
func (r *Record) readKafkaHeaders() (err error) {
	tombstone, _ := r.Header(kafkawire.Tombstone)
	r.Tombstone = kafkawire.IsTombstone(string(tombstone), r.Payload)
	if r.Key, r.HasKey = r.Header(kafkawire.Key); r.HasKey {
		return nil
	}
	if encoded, ok := r.Header(kafkawire.KeyBase64); ok {
		r.HasKey = true
		r.Key, err = kafkawire.DecodeKey(encoded)
	}
	return err
}
