package amqp

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
)

func TestOnlyUnreadableTablesAreWrapped(t *testing.T) {
	sized := func(s string) string { return string(binary.BigEndian.AppendUint32(nil, uint32(len(s)))) + s }
	nested := func(depth int) (table string) {
		for range depth {
			table = "\x01kF" + sized(table)
		}
		return table
	}
	frameOf := func(table string) []byte {
		return []byte("\x02\x00\x01" + sized(strings.Repeat("\x00", 12)+"\xb0\x00\x04type"+sized(table)+"\x02") + "\xce")
	}
	for table, readable := range map[string]bool{
		"": true, "\x01aV\x01bt\x01\x01cS" + sized("text"): true,
		nested(maxDepth): true, nested(maxDepth + 1): false,
		"\x01aA" + sized(strings.Repeat("V", maxFields)): true, "\x01aA" + sized(strings.Repeat("V", maxFields+1)): false,
		"\x01aL12345678": false, "\x01aI12": false, "\x05a": false,
	} {
		want := frameOf(table)
		if !readable {
			want = frameOf("\x10" + rawHeadersHeader + "x" + sized(table))
		}
		if got := wrapUnreadable(frameOf(table)); !slices.Equal(got, want) {
			t.Errorf("the table %.40q became the frame %.80q", table, got)
		}
	}
}
