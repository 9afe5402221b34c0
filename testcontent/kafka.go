package testcontent

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// This file compares what only Kafka's messages have: a key, and a null in place
// of a payload, which is a tombstone.

// kafkaParts says which of the two are compared.
type kafkaParts struct {
	key, tombstone bool
	// textKeys says that a tool shows keys only as text, and an empty one as it may show none.
	textKeys bool
}

// kafkaPartsOf returns those that both the sent dump and r carry, and that are not ignored.
func (v *verifier) kafkaPartsOf(r *dump.Reader) kafkaParts {
	return kafkaParts{
		key:       !v.IgnoreKeys && v.sentDump.HasKeys() && r.HasKeys(),
		tombstone: v.Payload != Ignore && v.sentDump.HasTombstones() && r.HasTombstones(),
		textKeys:  !v.sentDump.HasTombstones() || !r.HasTombstones(),
	}
}

func (p kafkaParts) any() bool { return p.key || p.tombstone }

// fingerprint hashes the parts. As with a payload's, a mismatch only starts a comparison.
func (p kafkaParts) fingerprint(r *dump.Record) uint64 {
	var parts struct {
		key               uint64
		hasKey, tombstone bool
	}
	if p.key {
		parts.key = maphash.Bytes(seed, r.Key)
		parts.hasKey = r.HasKey
	}
	parts.tombstone = p.tombstone && r.Tombstone
	return maphash.Comparable(seed, parts)
}

func (p kafkaParts) compare(sent, got *dump.Record) *Difference {
	if p.tombstone && sent.Tombstone != got.Tombstone && sent.Damage == dump.Intact && got.Damage == dump.Intact {
		return &Difference{"payload", showValue(sent), showValue(got)}
	}
	if !p.key || sent.HasKey == got.HasKey && bytes.Equal(sent.Key, got.Key) {
		return nil
	}
	if p.textKeys && slices.Equal(bytes.Runes(sent.Key), bytes.Runes(got.Key)) {
		return nil
	}
	d := contrast("key", sent.Key, got.Key)
	if !sent.HasKey {
		d.Sent = "no key"
	}
	if !got.HasKey {
		d.Received = "no key"
	}
	return d
}

func showValue(r *dump.Record) string {
	switch {
	case r.Tombstone:
		return "a tombstone"
	case len(r.Payload) == 0:
		return "an empty value"
	}
	return excerpt(r.Payload, 0)
}

// demandWhere words a part for the check's demand, if it was compared in any
// received dump. It names the dumps unless it was compared in all.
func (v *verifier) demandWhere(part string, compared func(kafkaParts) bool) []string {
	var names []string
	for i, parts := range v.kafkaCompared {
		if compared(parts) {
			names = append(names, v.report.Dumps[1+i].Name)
		}
	}
	switch len(names) {
	case 0:
		return nil
	case len(v.kafkaCompared):
		return []string{part}
	}
	return []string{part + " (only in " + strings.Join(names, " and ") + ")"}
}
