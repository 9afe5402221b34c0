package dump_test

import (
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// Convert what kcat printed to bridgectl's own format.
func Example() {
	const printed = `{"topic":"orders","partition":0,"offset":7,"headers":["region","eu"],"payload":"{\"n\":1}"}`
	r, err := dump.NewReader("orders.json", strings.NewReader(printed), dump.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()

	fmt.Println(r.Format())
	for record, err := range r.Records() {
		if err == nil {
			err = record.Err
		}
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Printf("%s", dump.Append(nil, record.Envelope(), time.Time{}, dump.Acked))
	}
	// Output:
	// kcat
	// {"subject":"orders","headers":{"region":"eu"},"payload":{"n":1}}
}
