package dump

import (
	"fmt"
	"strconv"
	"time"

	"github.com/go-faster/jx"
)

// kcat reads a record of kcat -J.
func (d *Decoder) kcat([]byte) error {
	r, partitioned, hasPayload := d.add(), false, false
	err := d.json.ObjBytes(func(j *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "topic":
			err = d.read(j, r, subjectField, nil)
		case "partition":
			partitioned, err = true, d.skip(j)
		case "ts":
			err = d.kafkaTime(j, r, key)
		case "headers":
			err = d.kcatHeaders(j, r)
		case "key":
			err = d.kcatKey(j, r)
		case "payload":
			hasPayload = true
			r.Tombstone = j.Next() == jx.Null
			err = d.readPayload(j, r, key)
		case "payload_error", "key_error":
			d.layout.discard()
			r.Damage, err = Garbled, j.Skip()
		default:
			err = d.skip(j)
		}
		return err
	})
	switch {
	case err != nil:
	case len(r.Subject) == 0:
		err = d.lacks("topic")
	case !partitioned:
		err = d.lacks("partition")
	case !hasPayload && r.Damage == Intact:
		err = d.lacks("payload")
	}
	return err
}

func (d *Decoder) kcatKey(j *jx.Decoder, r *Record) error {
	if j.Next() != jx.Null {
		return d.read(j, r, field{asPlainString, storeKey}, nil)
	}
	if r.HasKey { // from an earlier "key"
		d.layout.discard()
		r.Key, r.HasKey = nil, false
	}
	return j.Null()
}

func storeKey(_ *Decoder, r *Record, _, value []byte) error {
	r.Key, r.HasKey = value, true
	return nil
}

// kafkaTime reads Unix milliseconds, which are -1 for a message that has no time.
func (d *Decoder) kafkaTime(j *jx.Decoder, r *Record, key []byte) error {
	stamp, err := j.Raw()
	if err != nil {
		return err
	}
	return d.set(r, field{asDigits, storeMillis}, key, stamp)
}

func storeMillis(_ *Decoder, r *Record, key, stamp []byte) error {
	millis, err := strconv.ParseInt(string(stamp), 10, 64)
	if err != nil {
		return invalid(fmt.Sprintf(`the %q %.40q is not a whole number of milliseconds`, key, stamp))
	}
	if millis > 0 {
		r.Time = time.UnixMilli(millis)
	}
	return nil
}

// kcatHeaders reads [name, value, name, value].
func (d *Decoder) kcatHeaders(j *jx.Decoder, r *Record) error {
	if j.Next() != jx.Array {
		return d.headers(j, r)
	}
	var name []byte
	named := false
	err := j.Arr(func(j *jx.Decoder) (err error) {
		named = !named
		if !named {
			return d.read(j, r, headerField, name)
		}
		name, err = d.short(j)
		return err
	})
	if err == nil && named {
		return d.set(r, headerField, name, nil)
	}
	return err
}
