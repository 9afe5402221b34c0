package expr

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"

	"github.com/bridgectl/bridgectl/transport"
)

// maxUnzipped bounds what a small payload can become.
const maxUnzipped = 16 << 20

// unzipping bounds how many expressions hold an unzipped payload at once.
var unzipping = make(chan struct{}, 4)

func isGzipped(e *transport.Envelope) bool {
	if !bytes.HasPrefix(e.Payload, []byte("\x1f\x8b")) {
		return false
	}
	encoding := encodingOf(e)
	return encoding == "gzip" || encoding == "x-gzip"
}

func encodingOf(e *transport.Envelope) string {
	for name, value := range e.Headers {
		if SameName(name, transport.ContentEncodingHeader) {
			return strings.ToLower(strings.TrimSpace(value))
		}
	}
	return ""
}

func unzip(payload []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(io.LimitReader(r, maxUnzipped+1))
	if len(plain) > maxUnzipped {
		return nil, fmt.Errorf("it would be over %d MiB", maxUnzipped>>20)
	}
	return plain, err
}
