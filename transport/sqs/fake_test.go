package sqs_test

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock/clocktest"
	"github.com/bridgectl/bridgectl/internal/wait"
)

// TestMain serves the fake, and leaves the SDK nothing else to talk to.
func TestMain(m *testing.M) {
	server := httptest.NewServer(http.HandlerFunc(serve))
	defer server.Close()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_REGION": "eu-north-1", "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		os.Setenv(name, value)
	}
	newQueue("orders") // for the example
	m.Run()
}

// The parts of SQS's JSON protocol that the transport uses.
type (
	request struct {
		QueueName, QueueURL                                     string
		MaxNumberOfMessages, WaitTimeSeconds, VisibilityTimeout int
		Entries                                                 []entry
	}
	entry struct {
		ID, MessageBody, MessageGroupID, MessageDeduplicationID, ReceiptHandle string
		MessageAttributes                                                      map[string]attribute
		VisibilityTimeout                                                      int
	}
	attribute struct {
		DataType    string
		StringValue string `json:",omitempty"`
		BinaryValue []byte `json:",omitempty"`
	}
	reply struct {
		Error              string            `json:"__type,omitempty"`
		QueueURL           string            `json:"QueueUrl,omitempty"`
		Attributes         map[string]string `json:",omitempty"`
		Messages           []message         `json:",omitempty"`
		Successful, Failed []result          `json:",omitempty"`
	}
	result struct {
		ID          string `json:"Id"`
		Code        string `json:",omitempty"`
		SenderFault bool   `json:",omitempty"`
	}
	message struct {
		ID                  string `json:"MessageId"`
		Body, ReceiptHandle string
		Attributes          map[string]string    `json:",omitempty"`
		MessageAttributes   map[string]attribute `json:",omitempty"`

		hiddenUntil time.Time
	}
)

const (
	receiving  = "ReceiveMessage"
	sending    = "SendMessageBatch"
	deleting   = "DeleteMessageBatch"
	hiding     = "ChangeMessageVisibilityBatch"
	visibility = 90 * time.Second // of every queue
)

// A queue has the limits of SQS, and a clock that stands still. It is FIFO if its name says so.
type queue struct {
	name  string
	clock *clocktest.Fake

	mu       wait.Guard
	messages []*message
	seen     map[string]bool // deduplication IDs
	calls    map[string]int
	longPoll int  // the queue's own wait, in seconds
	hurried  bool // so that no poll waits
	// A test may fail a call, or an entry of one, with a code.
	failCall  func(action string, in request) string
	failEntry func(action string, e entry) string
}

var queues sync.Map

func newQueue(name string) *queue {
	q := &queue{
		name: name, clock: clocktest.NewFake(), seen: map[string]bool{}, calls: map[string]int{},
		failCall: func(string, request) string { return "" }, failEntry: func(string, entry) string { return "" },
	}
	queues.Store(name, q)
	return q
}

func serve(w http.ResponseWriter, r *http.Request) {
	var in request
	out := reply{Error: "QueueDoesNotExist"}
	if json.NewDecoder(r.Body).Decode(&in) != nil {
		out.Error = "SerializationException"
	} else if found, ok := queues.Load(cmp.Or(in.QueueName, path.Base(in.QueueURL))); ok {
		q, action := found.(*queue), strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS.")
		wait := in.WaitTimeSeconds
		if q.longPoll > 0 && action == receiving {
			wait = cmp.Or(wait, q.longPoll) - 1 // here a second does pass
		}
		if wait > 0 && q.mu.Until(r.Context(), func() bool { return q.hurried || len(q.visible()) > 0 }) != nil {
			return
		}
		q.mu.Change(func() { out = q.answer(action, in) })
	}
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	statuses := map[string]int{"": http.StatusOK, "RequestEntityTooLarge": http.StatusRequestEntityTooLarge, "InternalFailure": http.StatusInternalServerError}
	w.WriteHeader(cmp.Or(statuses[out.Error], http.StatusBadRequest))
	_ = json.NewEncoder(w).Encode(out) // the client may have gone
}

func (q *queue) answer(action string, in request) reply {
	q.calls[action]++
	if code := q.failCall(action, in); code != "" {
		return reply{Error: code}
	}
	switch action {
	case "GetQueueUrl":
		return reply{QueueURL: os.Getenv("AWS_ENDPOINT_URL") + "/000000000000/" + q.name}
	case "GetQueueAttributes":
		return reply{Attributes: map[string]string{"VisibilityTimeout": fmt.Sprint(visibility.Seconds()), "ReceiveMessageWaitTimeSeconds": fmt.Sprint(q.longPoll)}}
	case receiving:
		return q.receive(in)
	case sending:
		return q.batch(action, in.Entries, q.send)
	case deleting:
		return q.batch(action, in.Entries, q.delete)
	case hiding:
		return q.batch(action, in.Entries, q.hide)
	}
	return reply{Error: "UnsupportedOperation"}
}

// batch answers with HTTP 200, whatever becomes of the entries.
func (q *queue) batch(action string, entries []entry, do func(entry) (code string)) (out reply) {
	size := 0
	for _, e := range entries {
		size += len(e.MessageBody)
		for name, a := range e.MessageAttributes {
			size += len(name) + len(a.DataType) + len(a.StringValue)
		}
	}
	switch {
	case len(entries) == 0:
		return reply{Error: "EmptyBatchRequest"}
	case len(entries) > 10:
		return reply{Error: "TooManyEntriesInBatchRequest"}
	case size > 1<<20:
		return reply{Error: "BatchRequestTooLong"}
	}
	for _, e := range entries {
		code := q.failEntry(action, e)
		if code == "" {
			code = do(e)
		}
		if code == "" {
			out.Successful = append(out.Successful, result{ID: e.ID})
		} else if code != "(silence)" {
			out.Failed = append(out.Failed, result{e.ID, code, code != "InternalError"})
		}
	}
	return out
}

var (
	xmlText   = regexp.MustCompile(`^[\t\n\r\x{20}-\x{D7FF}\x{E000}-\x{FFFD}\x{10000}-\x{10FFFF}]+$`)
	wrongName = regexp.MustCompile(`^$|^.{257}|[^A-Za-z0-9_.-]|^\.|\.$|\.\.|^(?i:aws|amazon)\.`)
	fifoID    = regexp.MustCompile(`^[[:graph:]]{1,128}$`)
)

func (q *queue) send(e entry) (code string) {
	fifo := strings.HasSuffix(q.name, ".fifo")
	for name, a := range e.MessageAttributes {
		if wrongName.MatchString(name) || !xmlText.MatchString(a.StringValue) {
			return "InvalidParameterValue"
		}
	}
	switch {
	case !xmlText.MatchString(e.MessageBody):
		return "InvalidMessageContents"
	case len(e.MessageAttributes) > 10, fifo != fifoID.MatchString(e.MessageGroupID), fifo != fifoID.MatchString(e.MessageDeduplicationID):
		return "InvalidParameterValue"
	case fifo && q.seen[e.MessageDeduplicationID]:
		return ""
	}
	m := &message{ID: rand.Text(), Body: e.MessageBody, MessageAttributes: e.MessageAttributes}
	if fifo {
		q.seen[e.MessageDeduplicationID], m.Attributes = true, map[string]string{"MessageGroupId": e.MessageGroupID}
	}
	q.messages = append(q.messages, m)
	return ""
}

// visible leaves out the messages that are in flight, and the rest of their groups.
func (q *queue) visible() (messages []*message) {
	busy, now := map[string]bool{}, q.clock.Now()
	for _, m := range q.messages {
		group := m.Attributes["MessageGroupId"]
		if m.hiddenUntil.After(now) {
			busy[group] = group != ""
		} else if !busy[group] {
			messages = append(messages, m)
		}
	}
	return messages
}

func (q *queue) receive(in request) (out reply) {
	if in.MaxNumberOfMessages > 10 || in.WaitTimeSeconds > 20 || in.VisibilityTimeout > 12*60*60 {
		return reply{Error: "InvalidParameterValue"}
	}
	visible := q.visible()
	for _, m := range visible[:min(len(visible), max(in.MaxNumberOfMessages, 1))] {
		m.ReceiptHandle, m.hiddenUntil = rand.Text(), q.clock.Now().Add(time.Duration(in.VisibilityTimeout)*time.Second)
		out.Messages = append(out.Messages, *m)
	}
	return out
}

// delete succeeds with a stale handle too, and deletes nothing.
func (q *queue) delete(e entry) (code string) {
	q.messages = slices.DeleteFunc(q.messages, func(m *message) bool { return m.ReceiptHandle == e.ReceiptHandle })
	return ""
}

func (q *queue) hide(e entry) (code string) {
	i := slices.IndexFunc(q.messages, func(m *message) bool { return m.ReceiptHandle == e.ReceiptHandle })
	if i < 0 || !q.messages[i].hiddenUntil.After(q.clock.Now()) {
		return "MessageNotInflight"
	}
	q.messages[i].hiddenUntil = q.clock.Now().Add(time.Duration(e.VisibilityTimeout) * time.Second)
	return ""
}
