package testcontent_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/klauspost/compress/zstd"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// A specimen is a message as the model sees it.
type specimen struct {
	tid, key  string
	value     int
	respelled bool
	status    dump.Status
}

func (s specimen) payload() string {
	if s.respelled {
		return fmt.Sprintf(`{"text": "\u00e9\ud83d\ude00 }]\"\\", "v": %d.0, "key": %q, "_tid": %q}`, s.value, s.key, s.tid)
	}
	return fmt.Sprintf(`{"_tid":%q,"key":%q,"v":%d,"text":"é😀 }]\"\\"}`, s.tid, s.key, s.value)
}

// record writes the specimen as a tool would, sharing no code with the reader.
func (s specimen) record(format dump.Format, variant bool) string {
	p := s.payload()
	headers := fmt.Sprintf(`{%q:%q,"key":%q}`, testcontent.TIDHeader, s.tid, s.key)
	switch format {
	case dump.Bare:
		return p
	case dump.Quoted:
		return fmt.Sprintf("%q", p)
	case dump.MosquittoVerbose:
		return s.key + " " + p
	case dump.Mosquitto, dump.MosquittoJSON:
		size := len(p)
		if format == dump.Mosquitto {
			p = fmt.Sprintf("%q", p)
		}
		return fmt.Sprintf(`{"tst":"2027-01-02T16:29:41.826218Z+0000","topic":%q,"payloadlen":%d,"properties":{"user-properties":%s},"payload":%s}`, s.key, size, headers, p)
	case dump.Kcat:
		return fmt.Sprintf(`{"topic":%q,"partition":0,"offset":0,"ts":1,"headers":["key",%q,"none",null],"payload":%q}`, s.key, s.key, p)
	case dump.RabbitMQ:
		size, encoding := len(p), "string"
		if variant {
			p, encoding = base64.StdEncoding.EncodeToString([]byte(p)), "base64"
		}
		return fmt.Sprintf(`{"payload_bytes":%d,"routing_key":%q,"properties":{"headers":%s},"payload":%q,"payload_encoding":%q}`, size, s.key, headers, p, encoding)
	case dump.SQS:
		if variant {
			return fmt.Sprintf(`{"Body":%q}`, fmt.Sprintf(`{"Type":"Notification","TopicArn":"t","Message":%q,"MessageAttributes":{"key":{"Type":"String","Value":%q}}}`, p, s.key))
		}
		return fmt.Sprintf(`{"Body":%q,"MessageAttributes":{"key":{"StringValue":%q,"DataType":"String"}}}`, p, s.key)
	}
	if variant {
		p = fmt.Sprintf("%q", p)
	}
	return fmt.Sprintf(`{"subject":%q,"headers":%s,"payload":%s,"status":%q}`, s.key, headers, p, s.status)
}

// A scribe writes dumps with random quirks.
type scribe struct {
	*rand.Rand
	t *testing.T
}

func (s scribe) oneIn(n int) bool { return s.IntN(n) == 0 }

func (s scribe) must(err error) {
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s scribe) text(format dump.Format, specimens []specimen) string {
	var (
		text   bytes.Buffer
		isJSON = format != dump.MosquittoVerbose
		array  = format == dump.RabbitMQ || isJSON && format != dump.SQS && s.oneIn(4)
		pretty = isJSON && s.oneIn(3)
		blanks = format != dump.MosquittoJSON && s.oneIn(3)
		size   = 1
	)
	if array {
		size += s.IntN(len(specimens) + 1)
	} else if format == dump.SQS {
		size += s.IntN(10)
	}
	for batch := range slices.Chunk(specimens, size) {
		var records []string
		for _, m := range batch {
			records = append(records, m.record(format, s.oneIn(8)))
		}
		unit := strings.Join(records, ",")
		if array {
			unit = "[" + unit + "]"
		} else if format == dump.SQS {
			unit = `{"Messages":[` + unit + "]}"
		}
		if pretty {
			s.must(json.Indent(&text, []byte(unit), "", "\t"))
		} else {
			text.WriteString(unit)
		}
		text.WriteByte('\n')
		if blanks && s.oneIn(4) {
			text.WriteByte('\n')
		}
	}
	return text.String()
}

func (s scribe) source(format dump.Format, specimens []specimen) testcontent.Source {
	text := s.text(format, specimens)
	if s.oneIn(3) {
		text = strings.TrimSuffix(text, "\n")
	}
	if s.oneIn(3) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	data, err := []byte(text), error(nil)
	switch s.IntN(6) {
	case 0:
		data = []byte("\uFEFF" + text)
	case 1:
		data, err = binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\uFEFF"+text)))
	case 2:
		data, err = binary.Append(nil, binary.BigEndian, utf16.Encode([]rune("\uFEFF"+text)))
	}
	s.must(err)

	var (
		packed bytes.Buffer
		packer io.WriteCloser
	)
	switch s.IntN(8) {
	case 0:
		packer, err = gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	case 1:
		packer, err = zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<16))
	}
	s.must(err)
	if packer != nil {
		_, err = packer.Write(data)
		s.must(err)
		s.must(packer.Close())
		data = packed.Bytes()
	}
	src := testcontent.Source{Name: string(format), Reader: bytes.NewReader(data)}
	if format == dump.Quoted {
		src.Format = format // lines of it are not detected
	}
	if s.oneIn(3) {
		src.Reader = struct{ io.Reader }{src.Reader} // like a pipe, it cannot seek
	}
	return src
}

// bridge returns what a bridge delivers that has a random few kinds of fault.
func (s scribe) bridge(sent []specimen) (got []specimen) {
	enabled := s.Uint32() & s.Uint32()
	fault := func(bit int) bool { return enabled>>bit&1 == 1 && s.oneIn(10) }
	for i, m := range sent {
		for more := !fault(0); more; more = fault(1) {
			c := specimen{tid: m.tid, key: m.key, value: m.value, respelled: s.oneIn(4)}
			if fault(2) {
				c.value++
			}
			got = append(got, c)
		}
		if fault(3) {
			got = append(got, specimen{tid: fmt.Sprint("stranger-", i/20), key: m.key})
		}
		if fault(4) {
			got = append(got, specimen{key: m.key})
		}
	}
	for i := range got {
		j := s.IntN(len(got))
		if fault(5) {
			got[i], got[j] = got[j], got[i]
		}
	}
	return got
}

// model counts the faults in the plainest way.
func model(sent, got []specimen, opts options) (testcontent.Verdict, map[testcontent.Kind]int) {
	counts, position, seen, arrivals := map[testcontent.Kind]int{}, map[string]int{}, map[string]bool{}, map[string][]int{}
	for i, m := range sent {
		position[m.tid] = i
	}
	for _, m := range got {
		i, wasSent := position[m.tid]
		switch {
		case m.tid == "":
			if !opts.IgnoreUntagged {
				counts[testcontent.Untagged]++
			}
		case seen[m.tid]:
			counts[testcontent.Duplicated]++
		case !wasSent:
			counts[testcontent.Unexpected]++
		case opts.OrderBy != "":
			arrivals[m.key] = append(arrivals[m.key], i)
		default:
			arrivals[""] = append(arrivals[""], i)
		}
		seen[m.tid] = true
		if wasSent && m.value != sent[i].value {
			counts[testcontent.Corrupted]++
		}
	}
	for _, m := range sent {
		if !seen[m.tid] && m.status == dump.Acked {
			counts[testcontent.Missing]++
		}
	}
	for _, order := range arrivals {
		longest := make([]int, len(order))
		for i := range order {
			for j := range i {
				if order[j] < order[i] {
					longest[i] = max(longest[i], longest[j])
				}
			}
			longest[i]++
		}
		if n := len(order) - slices.Max(longest); n > 0 {
			counts[testcontent.Reordered] += n
		}
	}
	allowed := map[testcontent.Kind]bool{testcontent.Duplicated: !opts.NoDuplicates, testcontent.Reordered: !opts.Ordered && opts.OrderBy == ""}
	for kind := range counts {
		if !allowed[kind] {
			return testcontent.Fail, counts
		}
	}
	return testcontent.Pass, counts
}

func TestCountsMatchANaiveModel(t *testing.T) {
	formats := dump.Formats()
	n := len(formats)
	for seed := range 4 * n * n {
		sentFormat, gotFormat := formats[seed%n], formats[seed/n%n]
		t.Run(fmt.Sprint(seed, ",", sentFormat, ",", gotFormat), func(t *testing.T) {
			s := scribe{rand.New(rand.NewPCG(uint64(seed), 0)), t}
			sent := make([]specimen, 1+s.IntN(60))
			if seed < n*n && sentFormat == gotFormat {
				sent = make([]specimen, 5000) // more than one chunk in any format
			}
			for i := range sent {
				sent[i] = specimen{tid: fmt.Sprint("t-", i), key: fmt.Sprint("k/", s.IntN(3)), value: s.IntN(1000)}
				if sentFormat == dump.JSONL && i > 0 && s.oneIn(5) {
					sent[i].status = dump.Status(s.IntN(3))
				}
			}
			orders := []string{"", "", "field:key"}
			if sentFormat != dump.Bare && sentFormat != dump.Quoted && sentFormat != dump.SQS {
				orders = append(orders, "subject")
			}
			if sentFormat != dump.Bare && sentFormat != dump.Quoted && sentFormat != dump.MosquittoVerbose {
				orders = append(orders, "header:KEY")
			}
			opts := options{OrderBy: orders[s.IntN(len(orders))], NoDuplicates: s.oneIn(2), IgnoreUntagged: s.oneIn(2)}
			opts.Ordered = opts.OrderBy == "" && s.oneIn(2)

			got := s.bridge(sent)
			received := []testcontent.Source{s.source(gotFormat, got)}
			at := s.IntN(len(got) + 1)
			if s.oneIn(3) {
				received = []testcontent.Source{s.source(gotFormat, got[:at]), s.source(formats[s.IntN(n)], got[at:])}
			}
			r, err := testcontent.Verify(t.Context(), s.source(sentFormat, sent), received, opts)
			s.must(err)

			counts := map[testcontent.Kind]int{}
			for kind, offenders := range r.Offenders {
				counts[kind] = len(offenders)
			}
			verdict, want := model(sent, got, opts)
			if r.Verdict != verdict || !maps.Equal(counts, want) || len(r.Doubts) > 0 || r.Sent != len(sent) || r.Received+r.Ignored != len(got) {
				t.Errorf("got %.200s of %d and %d in %v\nwant %s %v of %d and %d", outcome(r), r.Sent, r.Received+r.Ignored, r.Dumps, verdict, want, len(sent), len(got))
			}
		})
	}
}
