package report_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/report"
)

func ExampleFormat_Write() {
	sent := testcontent.Source{Name: "sent", Reader: strings.NewReader(`{"_tid":"a"} {"_tid":"b"}`)}
	received := testcontent.Source{Name: "received", Reader: strings.NewReader(`{"_tid":"a"}`)}
	r, err := testcontent.Verify(context.Background(), sent, []testcontent.Source{received}, testcontent.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var text strings.Builder
	if err := report.Text.Write(&text, r); err != nil {
		log.Fatal(err)
	}
	verdict, _, _ := strings.Cut(text.String(), ":")
	fmt.Println(verdict)
	// Output: FAIL
}
