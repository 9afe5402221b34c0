package record

import (
	"fmt"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

var (
	onlyLoss     = []testcontent.Kind{testcontent.Missing}
	disconnected = testcontent.Trouble{Cause: "the recorder itself was disconnected", Explains: []testcontent.Kind{testcontent.Missing, testcontent.Duplicated, testcontent.Reordered}}
)

func refused(limit int64) testcontent.Trouble {
	return testcontent.Trouble{Cause: fmt.Sprintf("the recorder refused a message of over %d bytes; raise max_body in its URL", limit), Explains: onlyLoss}
}

// safeBacklog is how far behind a reader can be before a broker with the usual
// limit of 1,000 queued messages might drop one.
const safeBacklog = 1000

// note keeps the trouble that explains the most.
func (r *Recorder) note(t testcontent.Trouble) {
	r.mu.Change(func() {
		if len(t.Explains) > len(r.trouble.Explains) && !r.gone {
			r.trouble = t
		}
	})
}

// checkSession notes what the receiver has been through since the last check.
func (r *Recorder) checkSession() {
	from := transport.CapabilitiesOf(r.From)
	if from.MostBehind != nil && from.MostBehind() > safeBacklog {
		r.note(testcontent.Trouble{Cause: fmt.Sprintf("the recorder fell %d messages behind, so its broker may have dropped some", from.MostBehind()), Explains: onlyLoss})
	}
	if from.Gaps != nil && from.Gaps() > 0 {
		r.note(testcontent.Trouble{Cause: "the recorder's source dropped messages before it read them", Explains: onlyLoss})
	}
	s := from.Session
	if s == nil {
		return
	}
	for events := s.Events(); len(events) > 0; {
		select {
		case e := <-events:
			if e.Kind == transport.Disconnected {
				r.note(disconnected)
			}
		default: // the session has just dropped it
		}
	}
}

// Trouble returns the gravest mishap of the recorder itself, or one with no cause.
func (r *Recorder) Trouble() testcontent.Trouble {
	r.checkSession()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.trouble
}

// ForgetTrouble is for when nothing so far can have cost a message.
func (r *Recorder) ForgetTrouble() {
	r.checkSession()
	r.mu.Change(func() { r.trouble = testcontent.Trouble{} })
}
