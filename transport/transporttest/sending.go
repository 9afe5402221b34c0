package transporttest

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/transport"
)

func payloads(r *rig) {
	everyByte, large := make([]byte, 256), make([]byte, r.LargePayload)
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	_, _ = rand.NewChaCha8([32]byte{}).Read(large) // it never fails
	payloads := [][]byte{
		[]byte("grüße, 世界 🌍"),
		[]byte(`{ "id": 9007199254740993, "tag": "<a&b>" }`),
		[]byte(`"a JSON string"`),
		[]byte("null"),
		[]byte("aGVsbG8="),
		[]byte(" one\n\ndata: two\r\nthree\r \n"),
		nil, everyByte, large,
	}
	if r.Lines {
		payloads = append(payloads, bytes.ReplaceAll(everyByte, []byte("\n"), nil), []byte(base64.StdEncoding.EncodeToString(large)))
		payloads = slices.DeleteFunc(payloads, func(p []byte) bool { return !transport.IsLine(p) })
	}
	messages := r.messages("payload", len(payloads))
	for i, payload := range payloads {
		messages[i].Payload = payload
	}
	r.pass(messages...)
}

func headers(r *rig) {
	many := map[string]string{}
	for i := range 24 {
		many[fmt.Sprint("header-", i)] = fmt.Sprint(i)
	}
	sets := []map[string]string{
		nil, many,
		{"x-bridge.test-msg-id": "tid-1", "content-type": "application/json"},
		{"Mixed-Case": "Value", "under_score": "007", "AWS.odd..name!": "true"},
		{"empty": "", "unicode": "grüße, 世界", "marks": `a=b; "c", \d: 100%25 +`, "long": strings.Repeat("x", 2000)},
	}
	if !r.PlainHeaders {
		sets = append(sets, map[string]string{"a name: ü": " padded ", "lines": "one\r\n\ntwo"})
	}
	messages := r.messages("headers", len(sets))
	for i, set := range sets {
		messages[i].Headers = set
	}
	r.pass(messages...)
}

func ids(r *rig) {
	var messages []transport.Envelope
	for _, id := range []string{"6f1c2f0e-8f6b-4c57-9d0a-3b1e5a7c9d42", "007", "a b/c+d%20e?f#g", "grüße-世界", strings.Repeat("i", 128)} {
		messages = append(messages, r.message(id))
	}
	r.pass(messages...)
}

func equalMessages(r *rig) {
	twins := []transport.Envelope{r.message(""), r.message("")}
	accepted := r.send(twins...)
	var ids []string
	r.take(false, twins, func(d transport.Delivery) {
		ids = append(ids, d.ID)
		d.Ack()
	})
	accepted()
	if ids[0] != "" && ids[0] == ids[1] {
		r.Errorf("two equal messages were both given the ID %q", ids[0])
	}
	r.expectNoMore()
}

func manyBatches(r *rig) {
	r.pass(r.messages("batched", 6*largestBatch+1)...)
	r.expectNoMore()
}

func overlappingSends(r *rig) {
	messages := r.messages("overlapping", 20)
	var sends []func()
	for part := range slices.Chunk(messages, 5) {
		sends = append(sends, r.send(part...))
	}
	r.expect(false, messages...)
	for _, accepted := range sends {
		accepted()
	}
}

func endedContext(r *rig) {
	r.expectNoMore() // so that the sender is connected, and could send
	ctx, cancel := context.WithCancel(r.Context())
	cancel()
	for i, err := range r.sendBatch(ctx, r.messages("cancelled", min(r.sender.Window(), 3)), 1) {
		if !transient(err) {
			r.Errorf("with an ended context, message %d has the outcome %v; want a transient error", i, err)
		}
	}
	r.expectNoMore()
}

func impossibleMessage(r *rig) {
	before, after := r.message("before"), r.message("after")
	outcomes := r.start(before, *r.Impossible, after)
	r.expect(r.KeepsOrder, before, after)
	if errs := await(r, outcomes, "Send to return"); errs[0] != nil || !transport.IsPermanent(errs[1]) || errs[2] != nil {
		r.Errorf("the outcomes are %v; want a permanent error between two successes", errs)
	}
	r.expectNoMore()
}
