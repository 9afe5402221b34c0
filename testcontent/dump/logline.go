package dump

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-faster/jx"
)

// This file tells the output of mosquitto_sub -v from a log. A log that has a
// message in it does not prove that the message was delivered: the line may as
// well say that it was dropped.

// logWord matches what logs put before a message, and topics seldom are: a date or
// a time, a level or an outcome, a label with a colon, a pair with an equals sign,
// or brackets.
var logWord = regexp.MustCompile(`^(` + strings.Join([]string{
	`\d{4}[-/]\d\d[-/]\d\d([T_]\d\d:[^/]*)?`,
	`\d\d:\d\d:\d\d[^/]*`,
	`\d{10}(\d{3})?(\.\d+)?`,
	`(TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL|PANIC|DROP|DROPPED|DROPPING|FAILED|REJECTED)(:.*)?`,
	`.*:`,
	`[^/]*=[^/]*`,
	`.*\[[^/]*\]`,
}, "|") + `)$`)

// A logLineError says that what stands before a payload may not be a topic.
type logLineError struct {
	prefix string
	// plain says that it has the marks of a log, beyond its spaces.
	plain bool
	// kafka says that it stands where a key would.
	kafka bool
}

func (e logLineError) Error() string {
	if e.kafka {
		return fmt.Sprintf("%.80q before the payload may be a log's text, and a log may also mention what was dropped; if it is a Kafka key, give the format as %s", e.prefix, KafkaConsole)
	}
	if e.plain {
		return fmt.Sprintf("%.80q before the payload looks like a log's text, not a topic, and a log may also mention what was dropped; keep only the payloads that were delivered", e.prefix)
	}
	return fmt.Sprintf("%.80q before the payload may be a log's text; if it is a topic, give the format as %s", e.prefix, MosquittoVerbose)
}

// checkTopic refuses a test message behind what may be a log's text. If the
// format was given, it refuses only what plainly is.
func (d *Decoder) checkTopic(r *Record) error {
	if d.tagged == nil || bytes.Equal(r.Subject, d.lastTopic) {
		return nil
	}
	marked := hasLogWord(r.Subject, d.detected)
	spaced := bytes.ContainsAny(r.Subject, " \t")
	switch {
	case !marked && !spaced, !d.detected && (!marked || !spaced):
		d.lastTopic = append(d.lastTopic[:0], r.Subject...)
	case d.tagged(r):
		return logLineError{prefix: string(r.Subject), plain: marked && spaced}
	}
	return nil
}

func hasLogWord(prefix []byte, anyCase bool) bool {
	for word := range bytes.FieldsSeq(prefix) {
		// The usual topic has levels, and is spared the cost of the pattern.
		if bytes.IndexByte(word, '/') >= 0 && word[0] > '9' && !bytes.ContainsAny(word, ":]") {
			continue
		}
		if anyCase {
			word = bytes.ToUpper(word)
		}
		if logWord.Match(word) {
			return true
		}
	}
	return false
}

// logLine looks for a line of a log in a chunk that has been taken for mosquitto_sub -v or kafka-console-consumer.
func logLine(c *Chunk, taken *codec, tagged func(*Record) bool) (line int, cause string) {
	trial := Decoder{codec: taken, tagged: tagged, detected: true}
	for _, s := range c.spans {
		trial.decode(c.text[s.start:s.end], s.last)
		if len(trial.records) == 0 {
			continue
		}
		if err, ok := errors.AsType[logLineError](trial.records[0].Err); ok {
			return s.line, err.Error()
		}
	}
	return 0, ""
}

// bracketedLogLine looks for a line such as "[ERROR] {...}", which is framed as
// an array and a record.
func bracketedLogLine(c *Chunk) (line int, cause string) {
	for i := 1; i < len(c.spans); i++ {
		label, next := c.spans[i-1], c.spans[i]
		text := c.text[label.start:label.end]
		isRecord := jx.DecodeBytes(text).Next() == jx.Object
		if label.inArray && !isRecord && !next.inArray && next.line == label.line {
			return label.line, logLineError{prefix: "[" + string(text) + "]", plain: true}.Error()
		}
	}
	return 0, ""
}
