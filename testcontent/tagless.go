package testcontent

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// ErrNoTID says that the received dumps have records, and none with a TID. They
// are likelier to have been misread than to show what a bridge did.
var ErrNoTID = errors.New("no record has a TID")

// A taglessDump is a received dump that has records, and none with a TID.
type taglessDump struct {
	Dump
	reader  *dump.Reader
	records int
	first   flaw
}

// doubtTagless keeps the bridge from being blamed for messages that may be in a
// dump where no TID was found. A tester needs no such care, as it has written
// the dump itself and has seen a probe's TID survive.
func (v *verifier) doubtTagless() error {
	if v.run != nil || v.void || v.count(Missing) == 0 {
		return nil
	}
	for _, d := range v.tagless {
		cause, err := v.likelyCause(d)
		if err != nil {
			return err
		}
		at := placeIn(d.reader, d.first.line)
		shown := fmt.Sprintf("the first of %d, read as %s, is %#q", d.records, d.Format, d.first.excerpt)
		if v.tagged == 0 {
			return fmt.Errorf("%s:%d: %w in the %s\n%s\n%s", at.Dump, at.Line, ErrNoTID, &v.tid, shown, cause)
		}
		v.doubt(at, fmt.Sprintf("no record of this dump has a TID; %s; %s", shown, cause))
		v.unseenReceived.hidden += math.MaxInt32 // one record may wrap them all
		v.misread += d.records
	}
	return nil
}

// likelyCause guesses why a dump has no TID.
func (v *verifier) likelyCause(d taglessDump) (string, error) {
	if causes := slices.DeleteFunc([]string{d.first.failure, d.first.hint}, func(s string) bool { return s == "" }); len(causes) > 0 {
		return strings.Join(causes, "; "), nil
	}
	sent, err := v.newComparer().reread(0)
	if err != nil {
		return "", err
	}
	const inHeaders = "the TIDs were sent only in a header, and "
	onlyInHeader := len(v.sentTID.inPayload(sent)) == 0
	takesAnyText := d.Format == dump.Bare || d.Format == dump.MosquittoVerbose || d.Format == dump.Quoted || d.Format == dump.CSV
	switch {
	case onlyInHeader && takesAnyText:
		return inHeaders + "this format has none: record in one that has", nil
	case onlyInHeader && !d.first.hasHeaders && (d.Format == dump.Mosquitto || d.Format == dump.MosquittoJSON):
		return inHeaders + "it has none: mosquitto_sub may have run without -V 5, or the bridge dropped them", nil
	case onlyInHeader && !d.first.hasHeaders && d.Format == dump.SQS:
		return inHeaders + "it has none: aws may have run without --message-attribute-names All, or the bridge dropped them", nil
	case onlyInHeader:
		return inHeaders + "the bridge may have dropped it, or only other traffic arrived", nil
	case d.Format == dump.CSV:
		return "name the column that has the ID with --received-tid-field", nil
	case takesAnyText && !d.first.isJSON:
		return "the dump may be a log, CSV without a header row, or a list of IDs, which needs --received-tid-field '.'", nil
	}
	return "the dump tool or the bridge may have wrapped the payloads or removed their TIDs, or only other traffic arrived", nil
}

// sample adds what [verifier.likelyCause] needs to the flaw of an untagged record.
func (f *flaw) sample(r *dump.Record) {
	f.hasHeaders = len(r.Headers) > 0
	f.isJSON = jx.Valid(r.Payload)
}
