package dump

import (
	"time"

	"github.com/bridgectl/bridgectl/internal/jsonl"
	"github.com/bridgectl/bridgectl/transport"
)

// Append appends a message to dst as one line of the format [JSONL], which
// reads back byte for byte. A zero time is left out.
func Append(dst []byte, e transport.Envelope, at time.Time, status Status) []byte {
	return jsonl.Append(dst, jsonl.Message(e), at, status.String())
}
