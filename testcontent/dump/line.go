package dump

import "github.com/bridgectl/bridgectl/transport"

// A LineDecoder reads the format [JSONL] a line at a time, for those who follow
// a file as it grows. Its zero value is ready.
type LineDecoder struct{ d Decoder }

// Decode returns the messages on a line: usually one, and none if it is blank.
func (l *LineDecoder) Decode(line []byte) (messages []transport.Envelope, err error) {
	if l.d.codec, err = codecOf(JSONL); err != nil {
		return nil, err
	}
	l.d.decode(line, false)
	for i := range l.d.records {
		r := &l.d.records[i]
		if r.Err != nil {
			return nil, r.Err
		}
		messages = append(messages, r.Envelope())
	}
	return messages, nil
}
