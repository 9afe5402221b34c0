package testcontent

import (
	"bytes"
	"hash/maphash"
	"iter"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// seed is new in every process, so no input can be made for its hashes to collide.
var seed = maphash.MakeSeed()

// A message is what is kept of a sent record. It has no pointers for the
// collector to follow.
type message struct {
	fingerprint uint64
	time        int64 // Unix nanoseconds, or 0
	location    dump.Location
	line        uint32
	tidEnd      uint32 // in its page's tids
	jsonSize    uint32 // of the payload, if it is known to be valid JSON
	status      dump.Status
	damaged     bool
	repeat      bool // another record stands for its TID
	arrived     bool
}

// A sentIndex holds the sent records in order, and finds them by TID. It takes
// under half the memory of a map, and grows without copying.
type sentIndex struct {
	pages   []page
	count   int
	keys    []uint64        // the hash of each record's ordering key, if there is one
	kafka   []uint64        // the fingerprint of each record's Kafka parts, if there are any
	parts   []part          // where each message is in its record, if those are unwrapped
	claims  []claim         // on each message, if there is a condition
	repeats []int           // the indexes of the repeats, sorted
	slots   []atomic.Uint32 // an open-addressed hash table: an index plus one, under spare bits of the hash
}

// A part is the place of a message among those of a record.
type part struct {
	nth     uint32
	inArray bool // as in [dump.Record]
}

// claim says whether the message at an index is to arrive.
func (x *sentIndex) claim(i int) claim {
	if x.claims == nil {
		return wanted
	}
	return x.claims[i]
}

// owed reports whether it is a fault if the message at an index never arrives.
func (x *sentIndex) owed(i int) bool { return x.at(i).status == dump.Acked && x.claim(i) == wanted }

const pageSize = 1 << 10

type page struct {
	tids     []byte
	messages *[pageSize]message // on their own, they fill whole pages of memory
}

func (x *sentIndex) add(m *message, tid []byte) {
	if x.count%pageSize == 0 {
		x.pages = append(x.pages, page{make([]byte, 0, pageSize*min(len(tid)+1, 64)), new([pageSize]message)})
	}
	p := &x.pages[len(x.pages)-1]
	p.tids = append(p.tids, tid...)
	p.messages[x.count%pageSize] = *m
	p.messages[x.count%pageSize].tidEnd = uint32(len(p.tids))
	x.count++
}

func (x *sentIndex) at(i int) *message { return &x.pages[uint(i)/pageSize].messages[uint(i)%pageSize] }

func (x *sentIndex) tid(i int) []byte {
	p, n, start := &x.pages[uint(i)/pageSize], uint(i)%pageSize, uint32(0)
	if n > 0 {
		start = p.messages[n-1].tidEnd
	}
	return p.tids[start:p.messages[n].tidEnd]
}

// position is the index among the records that are no repeats.
func (x *sentIndex) position(i int) int {
	before, _ := slices.BinarySearch(x.repeats, i)
	return i - before
}

// messages yields one record for each TID, with its index.
func (x *sentIndex) messages() iter.Seq2[int, *message] {
	return func(yield func(int, *message) bool) {
		for i := range x.count {
			if m := x.at(i); !m.repeat && !yield(i, m) {
				return
			}
		}
	}
}

// seal builds the table. For two records with one TID it calls keepLater, and
// the other one becomes a repeat.
func (x *sentIndex) seal(keepLater func(earlier, later int) bool) {
	x.slots = make([]atomic.Uint32, 1<<bits.Len(uint(x.count+x.count/2)))
	clear(x.slots) // a page that is read before it is written faults twice
	var builders sync.WaitGroup
	resends := make([][]int, min(runtime.GOMAXPROCS(0), len(x.pages)))
	for n := range resends {
		builders.Go(func() {
			for p := n; p < len(x.pages); p += len(resends) {
				resends[n] = x.insertPage(p*pageSize, resends[n])
			}
		})
	}
	builders.Wait()

	x.repeats = slices.Concat(resends...)
	slices.Sort(x.repeats)
	for n, later := range x.repeats {
		slot, tag, earlier := x.probe(x.tid(later), hashOf(x.tid(later)))
		if keepLater(earlier, later) {
			slot.Store(tag | uint32(later+1))
			x.repeats[n] = earlier
		}
		x.at(x.repeats[n]).repeat = true
	}
	slices.Sort(x.repeats)
}

// insertPage leaves the earliest record of each TID in the table, and appends
// the others to resends. Calls may overlap.
func (x *sentIndex) insertPage(from int, resends []int) []int {
	var buffer [pageSize]uint64
	hashes := buffer[:min(pageSize, x.count-from)]
	x.prefetch(from, hashes)
	for n, hash := range hashes {
		if other := x.insert(from+n, hash); other >= 0 {
			resends = append(resends, max(other, from+n))
		}
	}
	return resends
}

// insert returns the index that the table had for a record's TID, or -1, and
// keeps the lower of the two.
func (x *sentIndex) insert(i int, hash uint64) int {
	for {
		slot, tag, other := x.probe(x.tid(i), hash)
		var old uint32
		if other >= 0 {
			old = tag | uint32(other+1)
		}
		if 0 <= other && other < i || slot.CompareAndSwap(old, tag|uint32(i+1)) {
			return other
		}
	}
}

func hashOf(tid []byte) uint64 { return maphash.Bytes(seed, tid) }

// prefetch hashes the TIDs from an index on, and touches their slots in a loop
// so tight that the cache misses overlap.
func (x *sentIndex) prefetch(from int, hashes []uint64) {
	for i := range hashes {
		hashes[i] = hashOf(x.tid(from + i))
	}
	var sum uint32
	for _, hash := range hashes {
		sum += x.slots[hash&uint64(len(x.slots)-1)].Load()
	}
	runtime.KeepAlive(sum)
}

// probe returns the slot of a TID and its index, or an empty slot and -1.
func (x *sentIndex) probe(tid []byte, hash uint64) (slot *atomic.Uint32, tag uint32, index int) {
	mask := uint32(len(x.slots) - 1)
	tag = uint32(hash>>32) &^ mask
	for i := uint32(hash); ; i++ {
		slot = &x.slots[i&mask]
		entry := slot.Load()
		if index = int(entry&mask) - 1; index < 0 || entry&^mask == tag && bytes.Equal(x.tid(index), tid) {
			return slot, tag, index
		}
	}
}

// find returns the index of a TID, or -1. A right guess spares the table, which
// is too large for a core's cache.
func (x *sentIndex) find(tid []byte, guess int) int {
	if guess < x.count && bytes.Equal(x.tid(guess), tid) && !x.at(guess).repeat {
		return guess
	}
	_, _, index := x.probe(tid, hashOf(tid))
	return index
}
