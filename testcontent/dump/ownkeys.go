package dump

import "github.com/go-faster/jx"

// ownKeys is a payload with those keys of our own format that could pass for a TID's field.
const ownKeys = `{"id":"x","subject":"x","time":"x","status":"x"}`

// isOwnFormat reports whether a dump that passes for bare payloads does so only
// because the TID's field has the name of a key of our own format, such as "id".
func isOwnFormat(c *Chunk, own *codec, tagged func(*Record) bool) bool {
	if !tagged(&Record{Payload: []byte(ownKeys)}) {
		return false
	}
	// An event may well have an ID, a payload and a time. It takes more to make
	// a record of ours, unless the payload has the TID's field too.
	needed := 2
	if own.score(c.text, c.spans[:min(len(c.spans), sampleSize)], tagged)[0] > 0 {
		needed = 1
	}
	for _, s := range c.spans {
		text := c.text[s.start:s.end]
		if tagged(&Record{Payload: text}) && jx.DecodeBytes(text).Skip() == nil {
			return ownMarks(text) >= needed
		}
	}
	return false
}

// ownMarks counts the subject, the headers and the time of an object that has a
// payload and no key but ours. For any other text it returns 0.
func ownMarks(text []byte) (marks int) {
	hasPayload, foreign := false, false
	err := jx.DecodeBytes(text).ObjBytes(func(j *jx.Decoder, key []byte) error {
		switch string(key) {
		case "subject", "subject_base64", "headers", "headers_base64", "time":
			marks++
		case "payload", "payload_base64":
			hasPayload = true
		case "id", "id_base64", "status":
		default:
			foreign = true
		}
		return j.Skip()
	})
	if err != nil || foreign || !hasPayload {
		return 0
	}
	return marks
}
