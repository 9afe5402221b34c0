package testcontent

import (
	"bytes"

	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
)

// An alteredTID says that a record is a sent message by its payload's TID, and
// has another TID in its header.
type alteredTID struct {
	index      int
	difference *Difference
}

// findAlteredTID looks up the payload's TID of a record that is no true copy of
// the message that its header names. It returns nil if that leads nowhere else.
func (w *receivedWorker) findAlteredTID(r *dump.Record, inHeader []byte) (*alteredTID, error) {
	inPayload := w.tid.inPayload(r)
	if len(inPayload) == 0 || bytes.Equal(inPayload, inHeader) {
		return nil, nil
	}
	index := w.sent.find(inPayload, w.guess)
	if index < 0 {
		return nil, nil
	}
	sent, err := w.comparer.reread(index)
	if err != nil || !bytes.Equal(w.sentTID.inPayload(sent), inPayload) {
		return nil, err
	}
	value, hadHeader := sent.Header(w.tid.header)
	d := contrast("header "+w.tid.header, value, inHeader)
	if !hadHeader {
		d.Sent = jsonvalue.Absent
	}
	return &alteredTID{index, d}, nil
}

// preferPayloadTID makes c a corrupted copy of the message that its payload
// names, unless its header names one that is still awaited.
func (v *verifier) preferPayloadTID(c *receivedCopy) {
	if c.index < 0 || v.sent.at(c.index).arrived && !v.sent.at(c.altered.index).arrived {
		c.index = c.altered.index
		c.finding = finding{difference: c.altered.difference}
	}
}
