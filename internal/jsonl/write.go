package jsonl

import (
	"bytes"
	"encoding/base64"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// maxDepth is how deep the parser lets values nest.
const maxDepth = 10000

// Append appends a message to dst as one line, which
// reads back byte for byte. A zero time is left out.
func Append(dst []byte, e Message, at time.Time, status string) []byte {
	w := jx.Writer{Buf: append(dst, '{')}
	optional(&w, "id", e.ID)
	optional(&w, "subject", e.Subject)
	writeHeaders(&w, e.Headers)
	switch {
	case !utf8.Valid(e.Payload):
		w.FieldStart("payload_base64")
		w.Base64(e.Payload)
	case embeddable(e.Payload):
		w.FieldStart("payload")
		w.Raw(e.Payload)
	default:
		w.FieldStart("payload")
		w.ByteStr(e.Payload)
	}
	if !at.IsZero() {
		w.RawStr(`,"time":"`)
		w.Buf = append(at.UTC().AppendFormat(w.Buf, time.RFC3339Nano), '"')
	}
	if status != Acked {
		w.RawStr(`,"status":"` + status + `"`)
	}
	return append(w.Buf, "}\n"...)
}

// optional writes a member unless it is empty, in base64 if JSON cannot hold it.
func optional(w *jx.Writer, name, value string) {
	if !utf8.ValidString(value) {
		name, value = name+"_base64", inBase64(value)
	}
	if value != "" {
		member(w, name, value)
	}
}

// writeHeaders writes all names and values in base64 if JSON cannot hold one of them.
func writeHeaders(w *jx.Writer, headers map[string]string) {
	if len(headers) == 0 {
		return
	}
	key, encode := "headers", func(text string) string { return text }
	for name, value := range headers {
		if !utf8.ValidString(name) || !utf8.ValidString(value) {
			key, encode = "headers_base64", inBase64
		}
	}
	w.FieldStart(key)
	w.ObjStart()
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		member(w, encode(name), encode(headers[name]))
	}
	w.Buf = append(w.Buf[:len(w.Buf)-1], "},"...)
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func member(w *jx.Writer, name, value string) {
	w.FieldStart(name)
	w.Str(value)
	w.Comma()
}

// embeddable reports whether a payload is a JSON object or array that can stand
// in a line as it is, and be told from the space around it.
func embeddable(payload []byte) bool {
	if len(payload) < 2 || payload[0] != '{' && payload[0] != '[' || bytes.IndexByte(payload, '\n') >= 0 || bytes.IndexByte(payload, '\r') >= 0 {
		return false
	}
	if len(payload) >= 2*maxDepth && bytes.Count(payload, []byte("["))+bytes.Count(payload, []byte("{")) >= maxDepth {
		return false // one more level might be one too many
	}
	var d jx.Decoder
	d.ResetBytes(payload)
	raw, err := d.Raw()
	return err == nil && len(raw) == len(payload)
}
