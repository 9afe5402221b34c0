package bridgetest

import (
	"fmt"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// A trouble is something that befell the recorder, and may look like the bridge's doing.
type trouble struct {
	cause    string // "" for none
	explains []testcontent.Kind
}

var (
	onlyLoss     = []testcontent.Kind{testcontent.Missing}
	disconnected = trouble{"the recorder itself was disconnected", []testcontent.Kind{testcontent.Missing, testcontent.Duplicated, testcontent.Reordered}}
)

func refused(limit int64) trouble {
	return trouble{fmt.Sprintf("the recorder refused a message of over %d bytes; raise max_body in its URL", limit), onlyLoss}
}

// safeBacklog is how far behind a reader can be before a broker with the usual
// limit of 1,000 queued messages might drop one.
const safeBacklog = 1000

// note keeps the trouble that explains the most.
func (r *recorder) note(t trouble) {
	r.mu.Change(func() {
		if len(t.explains) > len(r.mishap.explains) && !r.gone {
			r.mishap = t
		}
	})
}

// checkSession notes what the receiver has been through since the last check.
func (r *recorder) checkSession() {
	if l, ok := r.from.(transport.Laggard); ok && l.MostBehind() > safeBacklog {
		r.note(trouble{fmt.Sprintf("the recorder fell %d messages behind, so its broker may have dropped some", l.MostBehind()), onlyLoss})
	}
	s, ok := r.from.(transport.Session)
	if !ok {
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

func (r *recorder) trouble() trouble {
	r.checkSession()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.mishap
}

// forgetTrouble is for when nothing so far can have cost a message.
func (r *recorder) forgetTrouble() {
	r.checkSession()
	r.mu.Change(func() { r.mishap = trouble{} })
}
