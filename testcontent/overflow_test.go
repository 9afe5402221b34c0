package testcontent_test

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/testcontent"
)

// numbered has a line for each number below n.
func numbered(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func judgeText(t *testing.T, sent, got string) *testcontent.Report {
	t.Helper()
	r, err := testcontent.History{Sent: textSource("sent", sent), Received: []testcontent.Source{textSource("got", got)}}.Verify(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func collect[T any](t *testing.T, each func(func(T)) error) (all []T) {
	t.Helper()
	if err := each(func(entry T) { all = append(all, entry) }); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestLongListsAreWhole(t *testing.T) {
	const n = 2*testcontent.InMemory + 100
	sent := numbered(3*n, func(i int) string { return fmt.Sprintf(`{"_tid":%d}`, i) })
	got := numbered(n, func(i int) string {
		return fmt.Sprintf("{\"_tid\":%d}\n{\"_tid\":%d,\"x\":1}\n{\"_tid\":%[1]d}\n{\"_tid\":\"new-%[1]d\"}\nnoise \xff\n{oops}", 3*i+1, 3*i)
	})
	whole, spooled := verifyText(t, sent, got, options{}), judgeText(t, sent, got)
	for _, kind := range testcontent.Kinds() {
		all := collect(t, func(f func(testcontent.Offender)) error { return spooled.EachOffender(kind, f) })
		if len(all) != n || spooled.Count(kind) != n || !reflect.DeepEqual(all, whole.Offenders[kind]) {
			t.Errorf("%s: %d listed and %d counted, want the %d that Verify has", kind, len(all), spooled.Count(kind), len(whole.Offenders[kind]))
		}
	}
	if spooled.CountGaps() != n || !reflect.DeepEqual(collect(t, spooled.EachGap), whole.Gaps) {
		t.Errorf("the %d gaps are not those of Verify", spooled.CountGaps())
	}
	if spooled.CountDoubts() != n || !reflect.DeepEqual(collect(t, spooled.EachDoubt), whole.Doubts) {
		t.Errorf("the %d doubts are not those of Verify", spooled.CountDoubts())
	}
}

func TestManyStrangersAreCountedExactly(t *testing.T) {
	const distinct, copies = 100_000, 170_000
	got := numbered(copies, func(i int) string { return fmt.Sprintf(`{"_tid":%d}`, i%distinct) })
	r := judgeText(t, bareLines("a"), got)
	if r.Count(testcontent.Unexpected) != distinct || r.Count(testcontent.Duplicated) != copies-distinct {
		t.Errorf("%d unexpected and %d duplicated", r.Count(testcontent.Unexpected), r.Count(testcontent.Duplicated))
	}
	err := r.EachOffender(testcontent.Duplicated, func(o testcontent.Offender) {
		if o.Received.Line <= distinct {
			t.Fatalf("the first copy %+v is taken for a duplicate", o)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAReportDoesNotGrowWithItsFaults(t *testing.T) {
	const n = 100_000
	sent := numbered(n, func(i int) string { return fmt.Sprintf(`{"_tid":%d,"x":1}`, i) })
	got := strings.ReplaceAll(sent, ":1}", ":2}")
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := heap()
	r := judgeText(t, sent, got)
	if grown := heap() - before; grown > 20*n || r.Count(testcontent.Corrupted) != n {
		t.Errorf("a report of %d corrupted copies holds %d bytes", r.Count(testcontent.Corrupted), grown)
	}
	runtime.KeepAlive([]string{sent, got})
}
