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

// Decode returns copies of the messages on a line: usually one, and none if it is blank.
func Decode(line []byte) (messages []Message, err error) {
	line = bytes.TrimPrefix(line, []byte("\uFEFF")) // where files were joined
	if len(bytes.TrimSpace(line)) == 0 {
		return nil, nil
	}
	j := jx.GetDecoder()
	defer jx.PutDecoder(j)
	j.ResetBytes(line)
	for j.Next() == jx.Object {
		var m Message
		if err := Walk(j, m.read, m.readBase64); err != nil {
			return nil, explain(err)
		}
		messages = append(messages, m)
	}
	if j.Next() != jx.Invalid || j.Skip() != io.EOF { //nolint:errorlint // only the bare one means that nothing was left
		return nil, Invalid("not a JSON object, as a record of the format jsonl is")
	}
	return messages, nil
}

// explain strips the parser's trail, which is as long as the value is deep.
func explain(err error) error {
	if invalid, ok := errors.AsType[Invalid](err); ok {
		return invalid
	}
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
