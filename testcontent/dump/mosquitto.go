package dump

import (
	"bytes"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/internal/jsonl"
)

// mosquittoText reads a record of mosquitto_sub -F %j, which cuts a payload at
// its first NUL.
func (d *Decoder) mosquittoText([]byte) error {
	return d.mosquitto(func(j *jx.Decoder, r *Record) (err error) {
		if kind := j.Next(); kind != jx.String && kind != jx.Null {
			return invalid("the payload is not a string, as it is with %j")
		}
		r.Payload, err = d.text(j)
		return err
	})
}

// mosquittoJSON reads a record of mosquitto_sub -F %J, which prints a payload anew.
func (d *Decoder) mosquittoJSON([]byte) error {
	err := d.mosquitto(func(j *jx.Decoder, r *Record) (err error) {
		r.Payload, err = j.Raw()
		r.Damage = Rewritten
		return err
	})
	if r := &d.records[len(d.records)-1]; r.Size == 0 {
		r.Payload, r.Damage = nil, Intact
	}
	return err
}

func (d *Decoder) mosquitto(payload func(*jx.Decoder, *Record) error) error {
	r := d.add()
	err := d.json.ObjBytes(func(j *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "tst":
			var stamp []byte
			stamp, err = d.text(j)
			d.mosquittoTime(stamp, r)
		case "topic":
			r.Subject, err = d.text(j)
		case "retain":
			var flag []byte
			flag, err = d.short(j)
			if string(flag) == "1" || string(flag) == "true" {
				r.addHeader(retainHeader, "true")
			}
		case "payloadlen":
			r.Size, err = j.Int()
		case "payload":
			err = payload(j, r)
		case "properties":
			err = jsonl.Members(j, func(j *jx.Decoder, key []byte) error {
				switch string(key) {
				case "user-properties":
					return d.headers(j, r)
				case "correlation-data":
					return d.correlationData(j, r)
				}
				return d.property(j, r, mqttProperties[string(key)])
			})
		default:
			err = j.Skip()
		}
		return err
	})
	if err == nil && r.Size < 0 {
		return d.lacks("payloadlen")
	}
	return err
}

// mosquittoTime reads local time and an offset such as +0100. Before 2.0.15
// a Z stands between them, and means nothing. Any other form is no time.
func (d *Decoder) mosquittoTime(stamp []byte, r *Record) {
	if i := len(stamp) - len("+0100"); i >= 0 {
		var buf [48]byte
		text := append(buf[:0], bytes.TrimSuffix(stamp[:i], []byte("Z"))...)
		d.times.parse(append(append(append(text, stamp[i:i+3]...), ':'), stamp[i+3:]...), &r.Time)
	}
}
