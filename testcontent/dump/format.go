package dump

import (
	"bytes"
	"errors"
	"math"
	"slices"
)

// A Format is a way of writing messages down.
type Format string

// The formats. The zero value asks a [Reader] to detect one.
const (
	JSONL            Format = "jsonl"         // bridgectl's own
	Bare             Format = "bare"          // payloads alone, one a line or in an array
	Quoted           Format = "quoted"        // the same, each as a JSON string
	Mosquitto        Format = "mosquitto-j"   // mosquitto_sub -F %j
	MosquittoJSON    Format = "mosquitto-J"   // mosquitto_sub -F %J
	MosquittoVerbose Format = "mosquitto-v"   // mosquitto_sub -v
	Kcat             Format = "kcat"          // kcat -J
	RabbitMQ         Format = "rabbitmq"      // the management API's get
	SQS              Format = "sqs"           // aws sqs receive-message
	Rpk              Format = "rpk"           // rpk topic consume
	KafkaConsole     Format = "kafka-console" // kafka-console-consumer with print.key or its like
	CSV              Format = "csv"           // with a header row
)

// A codec reads one format.
type codec struct {
	format Format
	// decode adds the records of one span's text.
	decode                 func(d *Decoder, text []byte) error
	headers, subject, keys bool // whether the format has room for them
	// mark is a key that suggests the format, even in a record that it refuses.
	mark string
}

// codecs are in the order that settles a tie in detection. A tool's format
// refuses a record without the tool's own keys, and so precedes ours.
var codecs = []*codec{
	{format: Bare, decode: (*Decoder).bare},
	{format: Quoted, decode: (*Decoder).quoted},
	{format: MosquittoVerbose, decode: (*Decoder).verbose, subject: true},
	{format: Mosquitto, decode: objects((*Decoder).mosquittoText), headers: true, subject: true, mark: "payloadlen"},
	{format: MosquittoJSON, decode: objects((*Decoder).mosquittoJSON), headers: true, subject: true, mark: "payloadlen"},
	{format: Kcat, decode: laidOut(objects((*Decoder).kcat)), headers: true, subject: true, mark: "partition"},
	{format: Rpk, decode: objects((*Decoder).rpk), headers: true, subject: true, keys: true},
	{format: RabbitMQ, decode: laidOut(objects((*Decoder).rabbitMQ)), headers: true, subject: true, mark: "payload_encoding"},
	{format: SQS, decode: objects((*Decoder).sqs), headers: true, mark: "Body"},
	{format: JSONL, decode: (*Decoder).jsonl, headers: true, subject: true, mark: "payload"},
}

// Formats lists every format.
func Formats() (formats []Format) {
	for _, c := range codecs {
		formats = append(formats, c.format)
	}
	// These have a codec for each file, made from its columns.
	return append(formats, KafkaConsole, CSV)
}

// codecFor returns the codec of a format that is in codecs.
func codecFor(f Format) *codec { return codecs[slices.Index(Formats(), f)] }

// sampleSize is how many spans detection looks at, if one of them is tagged.
const sampleSize = 200

// detect returns the codec under which the start of a dump has the most tagged
// records, and then the most sound ones. It also reports whether one is tagged.
func detect(first *Chunk, tagged func(*Record) bool) (best *codec, found bool) {
	best, found = bestCodec(first.text, first.spans[:min(len(first.spans), sampleSize)], tagged)
	if !found && len(first.spans) > sampleSize {
		return bestCodec(first.text, first.spans, tagged)
	}
	return best, found
}

// bestCodec also reports whether it found a tagged record.
func bestCodec(text []byte, spans []span, tagged func(*Record) bool) (best *codec, found bool) {
	var most []int
	for _, c := range codecs {
		if c.format == JSONL && best.headers && best.format != SQS {
			break // ours finds the "payload" of a tool's record too, but is blind to its damage
		}
		if score := c.score(text, spans, tagged); best == nil || slices.Compare(score, most) > 0 {
			best, most = c, score
		}
	}
	return best, most[0] > 0
}

// score counts the tagged records in the spans, and sums up how well all of them fit.
func (c *codec) score(text []byte, spans []span, tagged func(*Record) bool) []int {
	tags, fit, trial := 0, 0, Decoder{codec: c}
	for _, s := range spans {
		line := text[s.start:s.end]
		trial.decode(line, s.last)
		if len(trial.records) == 0 && bytes.Contains(line, []byte("{")) {
			fit += perfectFit // an empty reply
		}
		for i := range trial.records {
			r := &trial.records[i]
			if c.format == MosquittoVerbose && errors.Is(r.Err, errCut) && bytes.Contains(line, []byte(" {")) {
				fit++ // or it would pass for a whole payload of plain text
			}
			if r.Err != nil || r.Damage == Dropped {
				continue
			}
			if tagged != nil && tagged(r) {
				tags++
			}
			fit += c.fit(r)
		}
	}
	if c.format == Bare && tags > 0 {
		fit = math.MaxInt // a top-level TID outweighs keys that look like a format's
	}
	return []int{tags, fit}
}

const perfectFit = 2

// fit says how well a record that was read without an error suits the format.
func (c *codec) fit(r *Record) int {
	switch {
	case c.format == Bare, c.format == Quoted:
		return 0 // anything is a payload
	case c.format == MosquittoVerbose && (bytes.ContainsAny(r.Subject[:min(1, len(r.Subject))], `{["`) || r.Payload == nil):
		return 0
	case r.Damage == Rewritten && len(r.Payload) != r.Size && bytes.HasPrefix(r.Payload, []byte(`"`)):
		return 0 // far likelier the text of %j than a payload that is a JSON string
	case r.Damage == Cut || r.Damage == Garbled:
		return 1
	}
	return perfectFit
}
