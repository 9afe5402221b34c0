package testcontent_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

func Example() {
	t := printingTB{os.Stdout}  // in a test, the *testing.T
	ctx := context.Background() // in a test, one with a deadline

	var got testcontent.Collector
	publish := func(e transport.Envelope) { go got.Add(e) } // stands in for your bridge

	var sent []transport.Envelope
	for i := range 100 {
		e := testcontent.Tag(transport.Envelope{Subject: "orders", Payload: fmt.Appendf(nil, `{"n":%d}`, i)})
		publish(e)
		sent = append(sent, e)
	}
	if err := got.Wait(ctx, len(sent)); err != nil {
		t.Errorf("%v", err) // go on, since the assertions name what is missing
	}
	fmt.Println(testcontent.AssertReceivedSet(t, sent, got.Envelopes()))
	fmt.Println(testcontent.AssertContentMatches(t, sent, got.Envelopes()))
	// Output:
	// true
	// true
}

func ExampleHistory_Verify() {
	report, err := testcontent.History{
		Sent:     testcontent.Source{Name: "sent", Reader: strings.NewReader(`{"_tid":"a"} {"_tid":"b"} {"_tid":"c"}`)},
		Received: []testcontent.Source{{Name: "received", Reader: strings.NewReader(`{"_tid":"b"}`)}},
	}.Verify(context.Background())
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(report.Verdict, report.Count(testcontent.Missing))
	err = report.EachOffender(testcontent.Missing, func(o testcontent.Offender) { fmt.Println(o.TID) })
	if err != nil {
		fmt.Println(err)
	}
	// Output:
	// fail 2
	// a
	// c
}
