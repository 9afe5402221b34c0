package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// assertSuite times an assertion beside the loop that a test would otherwise have.
func assertSuite(t *table, _ string) error {
	for _, n := range []int{100, 100_000} {
		sent := make([]transport.Envelope, n)
		for i := range sent {
			sent[i] = testcontent.Tag(transport.Envelope{Payload: fmt.Appendf(nil, `{"order":%d,"lines":[{"sku":"a-%d","price":12.5}],"note":"%0200d"}`, i, i%97, i)})
		}
		received := make([]transport.Envelope, n)
		for i, e := range sent {
			received[i] = e.Clone()
		}
		ours := job("`AssertContentMatches`", nil, func() error {
			var f failure
			testcontent.AssertContentMatches(&f, sent, received)
			return f.err
		})
		peer := job("a map, encoding/json and reflect", nil, func() error { return compareByHand(sent, received) })
		if err := t.compare(fmt.Sprintf("%d messages", n), 7, ours, peer); err != nil {
			return err
		}
	}
	return nil
}

// A failure keeps what an assertion reports.
type failure struct{ err error }

func (*failure) Helper() {}

func (f *failure) Errorf(format string, args ...any) { f.err = fmt.Errorf(format, args...) }

func compareByHand(sent, received []transport.Envelope) error {
	type value = any
	parse := func(payload []byte) (v value, err error) {
		d := json.NewDecoder(bytes.NewReader(payload))
		d.UseNumber()
		err = d.Decode(&v)
		return v, err
	}
	byTID := make(map[string][]byte, len(sent))
	for _, e := range sent {
		byTID[e.Headers[testcontent.TIDHeader]] = e.Payload
	}
	for _, e := range received {
		want, wantErr := parse(byTID[e.Headers[testcontent.TIDHeader]])
		got, gotErr := parse(e.Payload)
		if err := errors.Join(wantErr, gotErr); err != nil || !reflect.DeepEqual(want, got) {
			return errors.Join(errors.New("a payload differs"), err)
		}
	}
	return nil
}
