package unwrap

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
)

var (
	errNotJSON   = errors.New("it is not JSON")
	errNotArray  = errors.New("it is not an array")
	errNotBase64 = errors.New("it is not base64")
	errNoMatch   = errors.New("it does not match")
)

func (p Part) isJSON() bool { return p.ValidJSON || jx.Valid(p.Payload) }

// addText adds text that was found in a part.
func (u *Unwrapper) addText(from Part, text []byte) error {
	return u.add(Part{Payload: text, Decoded: true, Lossy: from.Lossy})
}

// addValue adds a JSON value that was found in a part. Of a string it adds the text, which is given too.
func (u *Unwrapper) addValue(from Part, raw, text []byte) error {
	if raw[0] != '"' {
		from.Payload, from.ValidJSON = raw, true
		return u.add(from)
	}
	from.Lossy = from.Lossy || jsonvalue.Lossy(raw, text)
	return u.addText(from, text)
}

func (u *Unwrapper) field(p Part, path jsonvalue.Path) error {
	if !p.isJSON() {
		return errNotJSON
	}
	start := len(u.text)
	raw, err := path.Lookup(p.Payload, &u.text)
	if err != nil {
		return err
	}
	return u.addValue(p, raw, u.text[start:])
}

func (u *Unwrapper) each(p Part) error {
	if !p.isJSON() {
		return errNotJSON
	}
	d := jx.DecodeBytes(p.Payload)
	items, err := d.ArrIter()
	if err != nil {
		return errNotArray
	}
	for items.Next() {
		d.Next() // pass the space before the item
		raw, err := d.Raw()
		if err != nil {
			return errNotJSON
		}
		start := len(u.text)
		if raw.Type() == jx.String {
			u.text, _ = jsonvalue.AppendText(u.text, raw)
		}
		if err := u.addValue(p, raw, u.text[start:]); err != nil {
			return err
		}
	}
	return nil
}

// lines skips the blank ones.
func (u *Unwrapper) lines(p Part) error {
	for line := range bytes.Lines(p.Payload) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		if err := u.addText(p, line); err != nil {
			return err
		}
	}
	return nil
}

func (u *Unwrapper) group(p Part, re *regexp.Regexp) error {
	at := re.FindSubmatchIndex(p.Payload)
	if at == nil || at[2] < 0 {
		return errNoMatch
	}
	return u.addText(p, p.Payload[at[2]:at[3]])
}

// base64 reads both alphabets, with or without padding and line breaks.
func (u *Unwrapper) base64(p Part) error {
	encoded := bytes.TrimRight(bytes.TrimSpace(p.Payload), "=\r\n")
	start := len(u.text)
	text, err := base64.RawStdEncoding.AppendDecode(u.text, encoded)
	if err != nil {
		text, err = base64.RawURLEncoding.AppendDecode(u.text, encoded)
	}
	if err != nil {
		return errNotBase64
	}
	u.text = text
	return u.addText(p, text[start:])
}

func (u *Unwrapper) gunzip(p Part) error {
	if u.zip.Reset(bytes.NewReader(p.Payload)) != nil {
		return errors.New("it is not gzip")
	}
	start := len(u.text)
	buffer := bytes.NewBuffer(u.text)
	n, err := buffer.ReadFrom(io.LimitReader(&u.zip, int64(u.Limit-u.unzipped)+1))
	u.text = buffer.Bytes()
	u.unzipped += int(n)
	switch {
	case u.unzipped > u.Limit:
		return fmt.Errorf("%w %d bytes", ErrLimit, u.Limit)
	case err != nil:
		return fmt.Errorf("the gzip stream is damaged: %w", err)
	}
	return u.addText(p, u.text[start:])
}
