package dump

import (
	"bytes"
	"fmt"
	"math"
	"slices"
)

// A Format is a way of writing messages down.
type Format string

// The formats. The zero value asks a [Reader] to detect one.
const (
	JSONL            Format = "jsonl"       // bridgectl's own
	Bare             Format = "bare"        // payloads alone, one a line or in an array
	Mosquitto        Format = "mosquitto-j" // mosquitto_sub -F %j
	MosquittoJSON    Format = "mosquitto-J" // mosquitto_sub -F %J
	MosquittoVerbose Format = "mosquitto-v" // mosquitto_sub -v
	Kcat             Format = "kcat"        // kcat -J
	RabbitMQ         Format = "rabbitmq"    // the management API's get
	SQS              Format = "sqs"         // aws sqs receive-message
)

// A codec reads one format.
type codec struct {
	format Format
	// decode adds the records of one span's text.
	decode           func(d *Decoder, text []byte) error
	headers, subject bool // whether the format has room for them
}

// codecs are in the order that settles a tie in detection. A tool's format
// refuses a record without the tool's own keys, and so precedes ours.
var codecs = []*codec{
	{Bare, (*Decoder).bare, false, false},
	{MosquittoVerbose, (*Decoder).verbose, false, true},
	{Mosquitto, objects((*Decoder).mosquittoText), true, true},
	{MosquittoJSON, objects((*Decoder).mosquittoJSON), true, true},
	{Kcat, objects((*Decoder).kcat), true, true},
	{RabbitMQ, objects((*Decoder).rabbitMQ), true, true},
	{SQS, objects((*Decoder).sqs), true, false},
	{JSONL, (*Decoder).jsonl, true, true},
}

// Formats lists every format.
func Formats() (formats []Format) {
	for _, c := range codecs {
		formats = append(formats, c.format)
	}
	return formats
}

func codecOf(f Format) (*codec, error) {
	i := slices.Index(Formats(), f)
	if i < 0 {
		return nil, fmt.Errorf("unknown dump format %q; the formats are %v", f, Formats())
	}
	return codecs[i], nil
}

// sampleSize is how many spans detection looks at.
const sampleSize = 200

// detect returns the codec under which the start of a dump has the most tagged
// records, and then the most sound ones.
func detect(first *Chunk, tagged func(*Record) bool) *codec {
	sample := *first
	sample.spans = sample.spans[:min(len(sample.spans), sampleSize)]
	var (
		best  *codec
		most  []int
		trial Decoder
	)
	for _, trial.codec = range codecs {
		score := []int{0, 0}
		for r := range trial.Records(&sample) {
			if r.Err != nil || r.Damage == Dropped {
				continue
			}
			if tagged != nil && tagged(r) {
				score[0]++
			}
			score[1] += trial.codec.fit(r)
		}
		if trial.codec.format == Bare && score[0] > 0 {
			score[1] = math.MaxInt // a top-level TID outweighs keys that look like a format's
		}
		if best == nil || slices.Compare(score, most) > 0 {
			best, most = trial.codec, score
		}
	}
	return best
}

// fit says how well a record that was read without an error suits the format.
func (c *codec) fit(r *Record) int {
	switch {
	case c.format == Bare:
		return 0 // anything is a payload
	case c.format == MosquittoVerbose && (bytes.ContainsAny(r.Subject[:min(1, len(r.Subject))], `{["`) || r.Payload == nil):
		return 0
	case r.Damage == Rewritten && len(r.Payload) != r.Size && bytes.HasPrefix(r.Payload, []byte(`"`)):
		return 0 // far likelier the text of %j than a payload that is a JSON string
	case r.Damage == Cut || r.Damage == Garbled:
		return 1
	}
	return 2
}
