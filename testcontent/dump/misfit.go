package dump

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-faster/jx"
)

// ErrNoFormat says that a dump seems to hold test messages, but in no known
// format. To read it as untagged payloads would blame the bridge for that.
var ErrNoFormat = errors.New("no format fits")

// choose returns the codec for the file that starts with a chunk. It refuses a
// format that fits only because it takes any text.
func (r *Reader) choose(first *Chunk) (*codec, error) {
	if r.opts.Format != "" {
		return r.codecOf(r.opts.Format, first)
	}
	tagged := r.opts.Tagged
	if tagged != nil && r.codec != nil && r.Format() == CSV { // as earlier files are
		if table := taggedHeading(first, headings(first, r.ended), tagged); table != nil {
			return r.useHeading(table, first)
		}
	}
	best, found := detect(first, tagged)
	if found && best.format == Bare && isOwnFormat(first, codecFor(JSONL), tagged) {
		return codecFor(JSONL), nil
	}
	var table *heading
	if tagged != nil && !found {
		table = taggedHeading(first, headings(first, r.ended), tagged)
	}
	if table != nil {
		return r.useHeading(table, first)
	}
	if console := taggedConsole(first, tagged, found); console != nil {
		best, found = console, true
	}

	line, cause := buriedArray(first, tagged)
	switch {
	case cause != "":
	case !found && !best.headers:
		line, cause = buriedTag(first, r.opts.TagNames)
	case found && (best.format == MosquittoVerbose || best.format == KafkaConsole):
		line, cause = logLine(first, best, tagged)
	case found && best.format == Quoted:
		line, cause = quotedLine(first)
	case found && best.format == Bare:
		line, cause = bracketedLogLine(first)
	}
	switch {
	case cause != "":
		return nil, r.misfit(line, cause)
	case found || tagged == nil:
		return best, nil
	case r.codec != nil: // earlier files have settled it
		return r.codecOf(r.Format(), first)
	}
	if table = likeliestHeading(first, headings(first, r.ended)); table != nil && table.isPlainly() {
		return r.useHeading(table, first)
	}
	return best, nil
}

func (r *Reader) misfit(line int, cause string) error {
	return fmt.Errorf("%s:%d: %w: %s", r.name, line, ErrNoFormat, cause)
}

// codecOf returns the codec of a format for the file that starts with a chunk.
func (r *Reader) codecOf(f Format, first *Chunk) (*codec, error) {
	switch f {
	case KafkaConsole:
		return consoleOf(first).codec(), nil
	case CSV:
		return r.csvCodec(first)
	}
	return codecFor(f), nil
}

// buriedArray looks for an array of tagged records behind a comment or a code fence.
func buriedArray(c *Chunk, tagged func(*Record) bool) (line int, cause string) {
	opening := func(s span) []byte { return bytes.TrimLeft(c.text[s.start:s.end], space+byteOrderMark) }
	i := slices.IndexFunc(c.spans, func(s span) bool { return len(opening(s)) > 0 && (opening(s)[0] == '[' || opening(s)[0] == '{') })
	if i < 1 || opening(c.spans[i])[0] != '[' {
		return 0, ""
	}
	spans, _ := (&framer{begun: true, arrays: true}).split(nil, c.text, c.spans[i].start, false)
	spans = slices.DeleteFunc(spans, func(s span) bool { return !s.inArray })
	if _, found := detect(&Chunk{text: c.text, spans: spans}, tagged); !found {
		return 0, ""
	}
	return c.spans[i].line, "a JSON array of messages starts here, after text that is not JSON; remove the text around it"
}

// buriedTag looks for a whole JSON object that has the name of a tag somewhere inside.
func buriedTag(c *Chunk, names []string) (line int, cause string) {
	for _, s := range c.spans {
		text := bytes.TrimSpace(c.text[s.start:s.end])
		i := slices.IndexFunc(names, func(name string) bool { return quotes(text, name) })
		if i < 0 || text[0] != '{' || !jx.Valid(text) {
			continue
		}
		for _, tool := range codecs {
			if err := tool.refusal(text); err != nil && tool.mark != "" && bytes.Contains(text, []byte(`"`+tool.mark+`"`)) {
				return s.line, fmt.Sprintf("the record looks like %s, but: %v", tool.format, err)
			}
		}
		return s.line, fmt.Sprintf("the record mentions %q, but no format finds a TID in it; if it is a payload, give the format as %s", names[i], Bare)
	}
	return 0, ""
}

// quotes reports whether JSON text has a name as a string, or as one in a string.
func quotes(text []byte, name string) bool {
	text, opened := bytes.ToLower(text), bytes.ToLower([]byte(`"`+name))
	return bytes.Contains(text, append(opened, '"')) || bytes.Contains(text, append(opened, '\\'))
}

// refusal returns why the text is no record of the format, or nil.
func (c *codec) refusal(text []byte) error {
	trial := Decoder{codec: c}
	trial.decode(text, false)
	if len(trial.records) == 0 {
		return nil
	}
	return trial.records[0].Err
}
