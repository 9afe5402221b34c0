package dump

// These are the fields that several formats have.
var (
	idField          = field{asPlainString, storeID}
	subjectField     = field{asPlainString, storeSubject}
	headerField      = field{asPlainString, storeHeader}
	textPayloadField = field{asString, storePayload}
)

func storeNothing(*Decoder, *Record, []byte, []byte) error { return nil }

func storeID(_ *Decoder, r *Record, _, value []byte) error {
	r.ID = value
	return nil
}

func storeSubject(_ *Decoder, r *Record, _, value []byte) error {
	r.Subject = value
	return nil
}

func storeHeader(_ *Decoder, r *Record, name, value []byte) error {
	r.Headers = append(r.Headers, Header{})
	h := &r.Headers[len(r.Headers)-1] // filled in place, as a copy would stall on the fresh fields
	h.Name, h.Value = name, value
	return nil
}

func storePayload(_ *Decoder, r *Record, _, value []byte) error {
	r.Payload, r.ValidJSON = value, false
	return nil
}
