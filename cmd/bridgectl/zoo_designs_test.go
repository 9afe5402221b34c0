package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// designs are the zoo's bridges, by name.
var designs = map[string]design{
	"relays":                    relays,
	"journals":                  journals,
	"keeps numbers":             rewrites(reencode(true)),
	"escapes text":              rewrites(replace("ü", `\u00fc`)),
	"refuses while it warms up": refusesIf(func(b *zooBridge, _ int) bool { return b.restarted && b.seen <= 3 }),

	"is dead after a restart":    dropsIf(func(b *zooBridge, _ int) bool { return b.restarted }),
	"is deaf as it warms up":     dropsIf(func(b *zooBridge, _ int) bool { return b.restarted && b.seen == 1 }),
	"loses its first messages":   dropsIf(func(b *zooBridge, _ int) bool { return b.seen <= 2 }),
	"loses one message":          dropsIf(func(_ *zooBridge, n int) bool { return n == oddOne }),
	"loses the last message":     dropsIf(func(_ *zooBridge, n int) bool { return n == zooCount }),
	"rejects after a restart":    refusesIf(func(b *zooBridge, _ int) bool { return b.restarted && b.seen != 5 }),
	"rejects all once restarted": refusesIf(func(b *zooBridge, _ int) bool { return b.restarted }),
	"rejects one message":        refusesIf(func(_ *zooBridge, n int) bool { return n == oddOne }),

	"rounds numbers":       rewrites(reencode(false)),
	"garbles text":         rewrites(replace("ü", "Ã¼")),
	"mangles bytes":        rewrites(func(e *transport.Envelope) { e.Payload = bytes.ToValidUTF8(e.Payload, []byte("?")) }),
	"drops the TID header": rewrites(func(e *transport.Envelope) { e.Headers = nil }),
	"cuts long bodies":     rewrites(func(e *transport.Envelope) { e.Payload = e.Payload[:min(len(e.Payload), 4096)] }),
	"drops a header":       rewrites(func(e *transport.Envelope) { delete(e.Headers, "x-tenant") }),
	"changes the topic":    rewrites(func(e *transport.Envelope) { e.Subject += "/copy" }),

	"repeats one message": adds(func(e transport.Envelope) transport.Envelope { return e }),
	"invents a message":   adds(func(transport.Envelope) transport.Envelope { return invention("") }),
	"invents a tagged one": adds(func(e transport.Envelope) transport.Envelope {
		return invention(e.Headers[testcontent.TIDHeader] + "000")
	}),

	"acknowledges first":   acknowledgesFirst,
	"ignores errors":       ignoresErrors,
	"never reconnects":     neverReconnects,
	"loops":                loops,
	"swaps two messages":   swaps,
	"reuses a buffer":      reusesBuffer,
	"crashes":              crashes,
	"forgets its session":  relays, // under another client ID
	"misbehaves at random": misbehaves,
}

const (
	zooCount = 40 // messages in a run
	oddOne   = 17 // the one that is singled out
)

var errRejected = transport.Permanent(errors.New("rejected"))

// relays acknowledges a message once the target has.
func relays(b *zooBridge) behaviour {
	return func(e transport.Envelope) error { return b.forward(e) }
}

// answersIf gives some messages an answer in place of forwarding them.
func answersIf(holds func(b *zooBridge, n int) bool, answer error) design {
	return func(b *zooBridge) behaviour {
		return func(e transport.Envelope) error {
			if holds(b, numberOf(e)) {
				return answer
			}
			return b.forward(e)
		}
	}
}

func dropsIf(holds func(b *zooBridge, n int) bool) design   { return answersIf(holds, nil) }
func refusesIf(holds func(b *zooBridge, n int) bool) design { return answersIf(holds, errRejected) }

func rewrites(edit func(*transport.Envelope)) design {
	return func(b *zooBridge) behaviour {
		return func(e transport.Envelope) error {
			edit(&e)
			return b.forward(e)
		}
	}
}

func replace(old, with string) func(*transport.Envelope) {
	return func(e *transport.Envelope) { e.Payload = bytes.ReplaceAll(e.Payload, []byte(old), []byte(with)) }
}

// reencode parses a payload and writes it anew, with its numbers exact or as floats.
func reencode(exact bool) func(*transport.Envelope) {
	return func(e *transport.Envelope) {
		decoder := json.NewDecoder(bytes.NewReader(e.Payload))
		if exact {
			decoder.UseNumber()
		}
		var value any
		orExit(decoder.Decode(&value))
		payload, err := json.Marshal(value)
		orExit(err)
		e.Payload = payload
	}
}

// adds follows the odd one with a further message.
func adds(extra func(transport.Envelope) transport.Envelope) design {
	return func(b *zooBridge) behaviour {
		return func(e transport.Envelope) error {
			if numberOf(e) == oddOne {
				return b.forward(e, extra(e))
			}
			return b.forward(e)
		}
	}
}

// invention is a message that nobody sent, with a TID unless that is empty.
func invention(tid string) transport.Envelope {
	e := transport.Envelope{Subject: "orders", Payload: []byte(`{"amount":-1}`)}
	if tid != "" {
		e.Headers = map[string]string{testcontent.TIDHeader: tid}
	}
	return e
}

// inBackground returns a queue of jobs that are done in turn.
func inBackground() chan<- func() {
	jobs := make(chan func(), 1000)
	go func() {
		for job := range jobs {
			job()
		}
	}()
	return jobs
}

// acknowledgesFirst keeps what it has acknowledged in memory alone.
func acknowledgesFirst(b *zooBridge) behaviour {
	jobs := inBackground()
	return func(e transport.Envelope) error {
		jobs <- func() { orExit(b.forward(e)) }
		return nil
	}
}

// journals acknowledges first too, but keeps each message in a file until it is forwarded.
func journals(b *zooBridge) behaviour {
	jobs := inBackground()
	enqueue := func(path string) {
		jobs <- func() {
			data, err := os.ReadFile(path)
			orExit(err)
			var e transport.Envelope
			if json.Unmarshal(data, &e) == nil { // one that a kill has cut short was not acknowledged
				orExit(b.forward(e))
			}
			orExit(os.Remove(path))
		}
	}
	left, err := filepath.Glob(filepath.Join(b.work, "*.journal"))
	orExit(err)
	for _, path := range left {
		enqueue(path)
	}
	return func(e transport.Envelope) error {
		data, err := json.Marshal(e)
		orExit(err)
		path := filepath.Join(b.work, e.Headers[testcontent.TIDHeader]+".journal")
		orExit(os.WriteFile(path, data, 0o600))
		enqueue(path)
		return nil
	}
}

func ignoresErrors(b *zooBridge) behaviour {
	return func(e transport.Envelope) error {
		_ = b.forward(e) // that is its fault
		return nil
	}
}

func neverReconnects(b *zooBridge) behaviour {
	var err error
	return func(e transport.Envelope) error {
		if err == nil {
			err = b.forward(e)
		}
		return err
	}
}

// loops repeats the odd one for ever.
func loops(b *zooBridge) behaviour {
	return func(e transport.Envelope) error {
		if numberOf(e) == oddOne {
			go func() {
				var err error
				for err == nil { // until the recorder has left
					err = b.forward(e)
				}
			}()
		}
		return b.forward(e)
	}
}

// swaps lets the odd one be overtaken.
func swaps(b *zooBridge) behaviour {
	var held transport.Envelope
	return func(e transport.Envelope) error {
		switch numberOf(e) {
		case oddOne:
			held = e
			return nil
		case oddOne + 1:
			return b.forward(e, held)
		}
		return b.forward(e)
	}
}

// reusesBuffer gives the odd one the payload of the message before.
func reusesBuffer(b *zooBridge) behaviour {
	var last []byte
	return func(e transport.Envelope) error {
		if numberOf(e) == oddOne {
			e.Payload = last
		}
		last = e.Payload
		return b.forward(e)
	}
}

func crashes(b *zooBridge) behaviour {
	return func(e transport.Envelope) error {
		if numberOf(e) == oddOne {
			orExit(errors.New("out of memory"))
		}
		return b.forward(e)
	}
}

// misbehaves gives each message to one of three designs, of which $SEED picks two.
func misbehaves(b *zooBridge) behaviour {
	seed, err := strconv.ParseUint(os.Getenv("SEED"), 10, 64)
	orExit(err)
	random := rand.New(rand.NewPCG(seed, 1))
	isEven := func(_ *zooBridge, n int) bool { return n%2 == 0 }
	choices := []design{
		relays, ignoresErrors, rewrites(reencode(false)), rewrites(reencode(true)),
		dropsIf(isEven), refusesIf(isEven), doubles, invents,
	}
	behaviours := []behaviour{relays(b)}
	for range 2 {
		behaviours = append(behaviours, choices[random.IntN(len(choices))](b))
	}
	return func(e transport.Envelope) error { return behaviours[random.IntN(len(behaviours))](e) }
}

func doubles(b *zooBridge) behaviour {
	return func(e transport.Envelope) error { return b.forward(e, e) }
}

func invents(b *zooBridge) behaviour {
	return func(e transport.Envelope) error { return b.forward(e, invention("")) }
}
