package dump

import (
	"bytes"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
)

// bare reads a payload. One that starts as a JSON object must be a whole one,
// or the line may have been cut.
func (d *Decoder) bare(text []byte) error {
	d.json.ResetBytes(text)
	if d.json.Next() != jx.Object {
		d.add().Payload = text
		return nil
	}
	if r := d.add(); len(d.object(r, text)) == len(text) {
		r.Payload, r.ValidJSON = text, true
		return nil
	}
	d.records = d.records[:0]
	for d.json.Next() == jx.Object {
		payload, err := d.json.Raw()
		if err != nil {
			return err
		}
		d.add().Payload = payload
	}
	// Space around a lone object is part of the payload, and so is what trails it.
	if len(d.records) == 1 || !jsonvalue.AtEnd(&d.json) {
		d.records = d.records[:1]
		d.records[0].Payload = text
	}
	return nil
}

// verbose reads "topic payload". A topic may hold spaces too.
func (d *Decoder) verbose(text []byte) error {
	if start := bytes.TrimLeft(text, space)[0]; start == '{' || start == '[' {
		return invalid("no topic before the payload")
	}
	i := bytes.Index(text, []byte(" {"))
	if i < 0 {
		i = bytes.IndexByte(text, ' ')
	}
	if i < 0 {
		d.add().Subject = text
		return nil
	}
	err := d.bare(text[i+1:])
	for n := range d.records {
		d.records[n].Subject = text[:i]
	}
	if err != nil {
		return err
	}
	return d.checkTopic(&d.records[0])
}

// endsInTopic reports whether a line of mosquitto_sub -v stops before its payload.
func (d *Decoder) endsInTopic() bool {
	return d.codec.format == MosquittoVerbose && len(d.records[0].Payload) == 0
}
