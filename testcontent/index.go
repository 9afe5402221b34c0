package testcontent

import (
	"bytes"
	"hash/maphash"
	"iter"
	"math/bits"
	"runtime"
	"slices"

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
	pages   []*page
	count   int
	keys    []uint64 // the hash of each record's ordering key, if there is one
	repeats []int    // the indexes of the repeats, sorted
	slots   []uint32 // an open-addressed hash table: an index plus one, under spare bits of the hash
}

const pageSize = 1 << 10

type page struct {
	tids     []byte // first, so that the collector scans no further
	messages [pageSize]message
}

func (x *sentIndex) add(m message, tid []byte) {
	if x.count%pageSize == 0 {
		x.pages = append(x.pages, &page{tids: make([]byte, 0, pageSize*min(len(tid)+1, 64))})
	}
	p := x.pages[len(x.pages)-1]
	p.tids = append(p.tids, tid...)
	m.tidEnd = uint32(len(p.tids))
	p.messages[x.count%pageSize] = m
	x.count++
}

func (x *sentIndex) at(i int) *message { return &x.pages[i/pageSize].messages[i%pageSize] }

func (x *sentIndex) tid(i int) []byte {
	start := uint32(0)
	if i%pageSize > 0 {
		start = x.at(i - 1).tidEnd
	}
	return x.pages[i/pageSize].tids[start:x.at(i).tidEnd]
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
	x.slots = make([]uint32, 1<<bits.Len(uint(x.count+x.count/2)))
	clear(x.slots) // a page that is read before it is written faults twice
	var hashes [pageSize]uint64
	for i := range x.count {
		if i%pageSize == 0 {
			x.prefetch(i, hashes[:min(pageSize, x.count-i)])
		}
		slot, tag, repeat := x.probe(x.tid(i), hashes[i%pageSize])
		if repeat < 0 || keepLater(repeat, i) {
			*slot = tag | uint32(i+1)
		} else {
			repeat = i
		}
		if repeat >= 0 {
			x.at(repeat).repeat, x.repeats = true, append(x.repeats, repeat)
		}
	}
	slices.Sort(x.repeats)
}

// prefetch hashes the TIDs from an index on, and touches their slots in a loop
// so tight that the cache misses overlap.
func (x *sentIndex) prefetch(from int, hashes []uint64) {
	for i := range hashes {
		hashes[i] = maphash.Bytes(seed, x.tid(from+i))
	}
	var sum uint32
	for _, hash := range hashes {
		sum += x.slots[hash&uint64(len(x.slots)-1)]
	}
	runtime.KeepAlive(sum)
}

// probe returns the slot of a TID and its index, or an empty slot and -1.
func (x *sentIndex) probe(tid []byte, hash uint64) (slot *uint32, tag uint32, index int) {
	mask := uint32(len(x.slots) - 1)
	tag = uint32(hash>>32) &^ mask
	for i := uint32(hash); ; i++ {
		slot = &x.slots[i&mask]
		if index = int(*slot&mask) - 1; index < 0 || *slot&^mask == tag && bytes.Equal(x.tid(index), tid) {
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
	_, _, index := x.probe(tid, maphash.Bytes(seed, tid))
	return index
}
