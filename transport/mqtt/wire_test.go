package mqtt

import (
	"bufio"
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/transport"
)

func TestWritesAndReadsAPublishAsTheLibraryDoes(t *testing.T) {
	everything := map[string]string{
		ContentTypeHeader: "text/plain", ResponseTopicHeader: "replies", RetainHeader: "true",
		transport.CorrelationHeader: "c1", "empty": "", "long": strings.Repeat("é", 30_000),
	}
	for _, headers := range []map[string]string{nil, everything, {BinaryCorrelationHeader: "AAH/"}} {
		for _, size := range []int{0, 1, 127, 128, 1 << 14, 1 << 21} {
			for qos := range byte(3) {
				p, err := PublishFromEnvelope(transport.Envelope{ID: "m1", Subject: "a/ü", Headers: headers, Payload: bytes.Repeat([]byte{0x80}, size)})
				if err != nil {
					t.Fatal(err)
				}
				p.QoS = qos
				p.PacketID = 0x0102
				var ours, theirs bytes.Buffer
				if _, err := p.WriteTo(&theirs); err != nil {
					t.Fatal(err)
				}
				n, err := writePublish(&ours, p)
				if err != nil || n != int64(ours.Len()) || !bytes.Equal(ours.Bytes(), theirs.Bytes()) {
					t.Fatalf("wrote %d bytes (%v), %.80x; want %.80x", n, err, ours.Bytes(), theirs.Bytes())
				}
				readsAsTheLibrary(t, ours.Bytes())
			}
		}
	}
}

// Each byte of a publish is given every value, and the publish is cut off there.
func TestReadsADamagedPublishAsTheLibraryDoes(t *testing.T) {
	const sound = "\x3b\x14\x00\x03a/b\x00\x07\x09\x0b\x05\x26\x00\x01k\x00\x01vpay"
	for i := 1; i < len(sound); i++ {
		readsAsTheLibrary(t, []byte(sound[:i]))
		for value := range 256 {
			wire := []byte(sound)
			wire[i] = byte(value)
			readsAsTheLibrary(t, wire)
		}
	}
}

func readsAsTheLibrary(t *testing.T, wire []byte) {
	t.Helper()
	got, err := readPublish(bufio.NewReader(bytes.NewReader(wire)))
	want, wantErr := packets.ReadPacket(bytes.NewReader(wire))
	if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want.Content) {
		t.Fatalf("read %.80x as %.200v (%v); want %.200v (%v)", wire, got, err, want, wantErr)
	}
}

func BenchmarkPublish(b *testing.B) {
	p, err := PublishFromEnvelope(transport.Envelope{ID: "m1", Subject: "a/b", Headers: map[string]string{"k": "v"}, Payload: make([]byte, 256)})
	if err != nil {
		b.Fatal(err)
	}
	var wire bytes.Buffer
	in := bufio.NewReader(&wire)
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			_, _ = writePublish(&wire, p) // or the read fails
			if _, err := readPublish(in); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("library", func(b *testing.B) {
		for b.Loop() {
			_, _ = p.WriteTo(&wire) // or the read fails
			if _, err := packets.ReadPacket(in); err != nil {
				b.Fatal(err)
			}
		}
	})
}
