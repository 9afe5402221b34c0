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
			r.Subject, err = d.text(j)
		case "partition":
			partitioned, err = true, j.Skip()
		case "ts":
			err = kafkaTime(j, r, "ts")
		case "headers":
			err = d.kcatHeaders(j, r)
		case "key":
			r.HasKey = j.Next() != jx.Null
			r.Key, err = d.short(j)
		case "payload":
			hasPayload = true
			r.Tombstone = j.Next() == jx.Null
			r.Payload, err = d.text(j)
		case "payload_error", "key_error":
			r.Damage, err = Garbled, j.Skip()
		default:
			err = j.Skip()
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

// kafkaTime reads Unix milliseconds, which are -1 for a message that has no time.
func kafkaTime(j *jx.Decoder, r *Record, key string) error {
	stamp, err := j.Raw()
	if err != nil {
		return err
	}
	millis, err := strconv.ParseInt(string(stamp), 10, 64)
	if err != nil {
		return invalid(fmt.Sprintf(`the %q %.40q is not a whole number of milliseconds`, key, []byte(stamp)))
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
	isValue := false
	return j.Arr(func(j *jx.Decoder) error {
		text, err := d.text(j)
		if isValue {
			r.Headers[len(r.Headers)-1].Value = text
		} else {
			r.Headers = append(r.Headers, Header{Name: text})
		}
		isValue = !isValue
		return err
	})
}
