package traffic

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/bridgectl/bridgectl/transport"
)

// A Mix makes the made-up messages differ in the ways that bridges stumble on.
// Their sizes run up to [Traffic.Size]. The first is an ordinary one.
type Mix struct {
	// Subjects says that messages may go under subjects below [Traffic.Subject].
	Subjects bool
	// Raw says that a TID can travel in a header, so a payload need not be JSON.
	Raw bool
}

// Fit leaves out what a sender cannot carry.
func (m *Mix) Fit(to transport.Sender) {
	can := transport.CapabilitiesOf(to)
	m.Subjects = m.Subjects && can.Address.Subject == "" && !can.NoSubject
	m.Raw = m.Raw && !can.NoHeaders
}

// DefaultMixLimit is the size of the largest message of a mix, unless another is given.
const DefaultMixLimit = 64 << 10

// awkwardText is what a bridge damages if it handles lines, C strings or patterns.
const awkwardText = " \uFEFFone\r\ntwo\ttabs\t\x00 \\n %s $HOME é\u0301 \n\n"

// shape returns the nth message's size if it is JSON, or else its payload.
func (m Mix) shape(n, limit int) (size int, raw []byte) {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	// As many messages are between 100 and 1,000 bytes as between 1,000 and 10,000.
	size = int(MinSize * math.Pow(float64(limit)/MinSize, random.Float64()))
	switch {
	case n == 1:
		return min(256, limit), nil
	case n%100 == 2:
		return limit, nil
	case m.Raw && n%10 == 3:
		raw = make([]byte, size)
		for i := range raw {
			raw[i] = byte(random.Uint32())
		}
		raw[0] = 0xff // never text
	case m.Raw && n%20 == 4:
		raw = []byte{}
	case m.Raw && n%20 == 5:
		raw = []byte(awkwardText)
	}
	return size, raw
}

// isTombstone holds for every second empty payload.
func (m Mix) isTombstone(n int) bool { return m.Raw && n%40 == 24 }

var subjectEnds = [][]string{nil, {"a"}, {"B-2"}, {"deep", "er", "still"}}

// subject returns that of the nth message. Its levels are set apart as those of base are.
func (m Mix) subject(n int, base string) string {
	if !m.Subjects {
		return base
	}
	separator := "/"
	if strings.Contains(base, ".") && !strings.Contains(base, "/") {
		separator = "."
	}
	return strings.Join(append([]string{base}, subjectEnds[(n-1)%len(subjectEnds)]...), separator)
}
