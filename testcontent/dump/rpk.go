package dump

import (
	"bytes"

	"github.com/go-faster/jx"
)

// rpk reads a record of rpk topic consume. It leaves out a key or a value that is
// empty or null, and writes the escape \ufffd for each byte that is not UTF-8.
func (d *Decoder) rpk(text []byte) error {
	r := d.add()
	var hasPartition, hasOffset, hasTime bool
	err := d.json.ObjBytes(func(j *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "topic":
			r.Subject, err = d.short(j)
		case "key":
			r.Key, err = d.short(j)
			r.HasKey = len(r.Key) > 0
		case "value":
			r.Payload, err = d.text(j)
		case "value_size": // with --meta-only
			r.Size, err = j.Int()
		case "headers":
			err = j.Arr(func(j *jx.Decoder) error { return d.rpkHeader(j, r) })
		case "timestamp":
			hasTime, err = true, d.kafkaTime(j, r, key)
		case "partition":
			hasPartition, err = true, j.Skip()
		case "offset":
			hasOffset, err = true, j.Skip()
		case "payload":
			err = invalid(`a "payload", which no record of the format rpk has`)
		default:
			err = j.Skip()
		}
		return err
	})
	switch {
	case err != nil:
	case len(r.Subject) == 0:
		err = d.lacks("topic")
	case !hasPartition:
		err = d.lacks("partition")
	case !hasOffset:
		err = d.lacks("offset")
	case !hasTime:
		err = d.lacks("timestamp")
	case bytes.Contains(r.Payload, []byte("\uFFFD")) && bytes.Contains(text, []byte(`\ufffd`)):
		r.Damage = Garbled
	}
	return err
}

func (d *Decoder) rpkHeader(j *jx.Decoder, r *Record) error {
	var h Header
	err := j.ObjBytes(func(j *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "key":
			h.Name, err = d.short(j)
		case "value":
			h.Value, err = d.short(j)
		default:
			err = j.Skip()
		}
		return err
	})
	r.Headers = append(r.Headers, h)
	return err
}
