package jsonl

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-faster/jx"
)

// Decode returns copies of the messages on a line: usually one, and none if it is
// blank. JSON that is not a record is a payload, whole.
func Decode(line []byte) (messages []Message, err error) {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))) // where files were joined
	if m, ok := readRecord(line); ok {
		return []Message{m}, nil
	}
	j := jx.GetDecoder()
	defer jx.PutDecoder(j)
	for len(line) > 0 {
		j.ResetBytes(line)
		value, err := j.Raw()
		if err != nil {
			return nil, explain(err)
		}
		line = bytes.TrimSpace(line[len(value):])
		if len(line) > 0 && (value[0] != '{' || line[0] != '{') {
			return nil, Invalid("not valid JSON: there is more after the value")
		}
		m, ok := readRecord(value)
		if !ok {
			m = Message{Payload: bytes.Clone(value)}
		}
		messages = append(messages, m)
	}
	return messages, nil
}

var errNoRecord = errors.New("not a record")

// readRecord reports whether text is one record, with only a record's keys and kinds of
// value. Without a payload it must have a message's other parts, and nothing else.
func readRecord(text []byte) (m Message, ok bool) {
	j := jx.GetDecoder()
	defer jx.PutDecoder(j)
	j.ResetBytes(text)
	if j.Next() != jx.Object {
		return m, false
	}
	annotated := false
	plain := func(j *jx.Decoder, f Field, name []byte) error {
		if (f == ID || f == Subject) && j.Next() != jx.String {
			return errNoRecord
		}
		annotated = annotated || f == Time || f == Status
		return m.read(j, f, name)
	}
	payloads, err := walk(j, plain, m.readBase64, func(*jx.Decoder, []byte) error { return errNoRecord })
	if err != nil || j.Next() != jx.Invalid || j.Skip() != io.EOF { //nolint:errorlint // only the bare one means that nothing was left
		return m, false
	}
	return m, payloads == 1 || !annotated && (m.ID != "" || m.Subject != "" || m.Headers != nil)
}

// explain strips the parser's trail, which is as long as the value is deep.
func explain(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("not valid JSON: %w", err)
}

// text reads null as nothing, and any value but a string as it is written.
func text(j *jx.Decoder) ([]byte, error) {
	switch j.Next() {
	case jx.Null:
		return nil, j.Null()
	case jx.String:
		return j.StrBytes()
	}
	return j.Raw()
}

func unbase64(what string, text []byte) ([]byte, error) {
	decoded, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return nil, Invalid(what + " is not base64")
	}
	return decoded, nil
}

func (m *Message) read(j *jx.Decoder, f Field, name []byte) error {
	value, err := text(j)
	if err != nil {
		return err
	}
	return m.set(f, name, value)
}

func (m *Message) readBase64(j *jx.Decoder, f Field, name []byte) error {
	value, err := text(j)
	if err != nil {
		return err
	}
	name, nameErr := unbase64("a name in headers_base64", name)
	value, valueErr := unbase64("the value of a _base64 key", value)
	return errors.Join(nameErr, valueErr, m.set(f, name, value))
}

// set keeps the first value of a header that repeats.
func (m *Message) set(f Field, name, value []byte) (err error) {
	switch f {
	case ID:
		m.ID = string(value)
	case Subject:
		m.Subject = string(value)
	case Header:
		if m.Headers == nil {
			m.Headers = map[string]string{}
		}
		if _, repeated := m.Headers[string(name)]; !repeated {
			m.Headers[string(name)] = string(value)
		}
	case ObjectPayload, TextPayload:
		m.Payload = bytes.Clone(value)
	case Base64Payload:
		m.Payload, err = unbase64("payload_base64", value)
	case Time:
		if len(value) > 0 && new(time.Time).UnmarshalText(bytes.ToUpper(value)) != nil {
			return Invalid(fmt.Sprintf("the time %.40q is not RFC 3339", value))
		}
	case Status:
		_, err = ParseStatus(value)
	}
	return err
}
