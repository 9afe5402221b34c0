package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

// A message is a record of about 300 bytes in our own format.
type message struct {
	tid     string
	members []string
	at      time.Time
}

func (m message) payload() string { return "{" + strings.Join(m.members, ",") + "}" }

// A traffic gives the records that stand for the i'th message.
type traffic func(i int) []message

func asSent(i int) []message {
	random, tid := rand.New(rand.NewPCG(1, uint64(i))), fmt.Sprint("k3j2h4g5f6d7-", i)
	return []message{{tid, []string{
		fmt.Sprintf(`"_tid":%q`, tid),
		fmt.Sprintf(`"order":%d`, random.IntN(1e9)),
		fmt.Sprintf(`"price":%.2f`, 100*random.Float64()),
		fmt.Sprintf(`"device":{"site":"north","rack":%d,"tags":["x",null,true]}`, random.IntN(40)),
		fmt.Sprintf(`"note":"Smörgåsbord för två%s"`, strings.Repeat(" igen", random.IntN(5))),
	}, time.Unix(1_800_000_000, int64(i)*50_000+random.Int64N(1000))}}
}

// withFaults loses, repeats, damages and delays one message in a thousand each.
func withFaults(i int) []message {
	if i%1000 == 40 || i%1000 == 41 {
		i ^= 1
	}
	ms := asSent(i)
	ms[0].at = ms[0].at.Add(time.Millisecond + time.Duration(i*7919%3_000_000))
	switch i % 1000 {
	case 10:
		return nil
	case 20:
		return append(ms, ms[0])
	case 30:
		ms[0].members[2] = `"price":-1`
	}
	return ms
}

// A format writes one record as some tool does.
type format func(w *bufio.Writer, m message)

const subject = "plant/line/7"

func jsonl(w *bufio.Writer, m message) {
	e := transport.Envelope{Subject: subject, Headers: map[string]string{testcontent.TIDHeader: m.tid}, Payload: []byte(m.payload())}
	fmt.Fprintf(w, "%s", dump.Append(nil, e, m.at, dump.Acked))
}

func bare(w *bufio.Writer, m message) { fmt.Fprintln(w, m.payload()) }

func kcat(w *bufio.Writer, m message) {
	fmt.Fprintf(w, `{"topic":%q,"partition":0,"offset":1,"tstype":"create","ts":%d,"broker":0,"headers":[%q,%q],"key":null,"payload":%q}`+"\n",
		subject, m.at.UnixMilli(), testcontent.TIDHeader, m.tid, m.payload())
}

func rabbitMQ(w *bufio.Writer, m message) {
	fmt.Fprintf(w, `[{"payload_bytes":%d,"redelivered":false,"exchange":"","routing_key":%q,"message_count":0,`+
		`"properties":{"delivery_mode":2,"headers":{%q:%q}},"payload":%q,"payload_encoding":"string"}]`,
		len(m.payload()), subject, testcontent.TIDHeader, m.tid, m.payload())
}

func awsCLI(w *bufio.Writer, m message) {
	fmt.Fprintf(w, `{
    "Messages": [
        {
            "MessageId": %q,
            "ReceiptHandle": %q,
            "Body": %q,
            "MessageAttributes": {
                %q: {
                    "StringValue": %[1]q,
                    "DataType": "String"
                }
            }
        }
    ]
}
`, m.tid, strings.Repeat("h", 180), m.payload(), testcontent.TIDHeader)
}

func writeDump(dir, name string, messages int, records traffic, write format) error {
	f, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(f, 1<<20)
	for i := range messages {
		for _, m := range records(i) {
			write(w, m)
		}
	}
	return errors.Join(w.Flush(), f.Sync(), f.Close())
}
