package servicebus

import (
	"encoding/binary"
	"slices"
)

// A value is one of AMQP 1.0, as it is on the wire: a code, perhaps a size, and its content.
type value []byte

// The codes that matter here. The upper half of a code says how long its value is.
const (
	describedCode                    = 0x00
	trueCode, boolCode               = 0x41, 0x56
	smallLongCode, longCode          = 0x55, 0x81
	charCode                         = 0x73
	decimal32, decimal64, decimal128 = 0x74, 0x84, 0x94
	binary8, binary32, string32      = 0xa0, 0xb0, 0xb1
	list8, map8, list32, map32       = 0xc0, 0xc1, 0xd0, 0xd1
	array8, array32                  = 0xe0, 0xf0
)

var fixedSizes = [16]int{5: 1, 6: 2, 7: 4, 8: 8, 9: 16}

// sizeWidth returns how many bytes the size of a value with a code takes, and likewise its count.
func sizeWidth(code byte) int {
	return [16]int{0xa: 1, 0xb: 4, 0xc: 1, 0xd: 4, 0xe: 1, 0xf: 4}[code>>4]
}

func unsigned(b []byte) (n uint64) {
	for _, digit := range b {
		n = n<<8 | uint64(digit)
	}
	return n
}

// lengthOf returns how much of b follows a code, which is more than there is if b is too short.
func lengthOf(code byte, b []byte) int {
	width := sizeWidth(code)
	return fixedSizes[code>>4] + width + int(min(unsigned(b[:min(width, len(b))]), uint64(len(b))))
}

// cut cuts off the first value, or returns nil if there is no whole one.
func cut(b []byte) (v value, rest []byte) {
	end := 0
	for parts := 1; parts > 0; parts-- {
		if end >= len(b) {
			return nil, b
		}
		if b[end] == describedCode {
			parts += 2 // a descriptor, and what it describes
		}
		end += 1 + lengthOf(b[end], b[end+1:])
	}
	if end > len(b) {
		return nil, b
	}
	return b[:end], b[end:]
}

// described returns two nils unless v has a descriptor.
func (v value) described() (descriptor, inner value) {
	if v == nil || v[0] != describedCode {
		return nil, nil
	}
	descriptor, inner = cut(v[1:])
	return descriptor, inner
}

func (v value) content() []byte {
	if v == nil {
		return nil
	}
	return v[1+sizeWidth(v[0]):]
}

func (v value) number() uint64 { return unsigned(v.content()) }

func (v value) isTrue() bool { return v[0] == trueCode || v[0] == boolCode && v.number() != 0 }

// items returns those of a list or a map.
func (v value) items() (items []value) {
	if v == nil || v[0] < list8 || len(v.content()) < sizeWidth(v[0]) {
		return nil
	}
	for item, rest := cut(v.content()[sizeWidth(v[0]):]); item != nil; item, rest = cut(rest) {
		items = append(items, item)
	}
	return items
}

// elements returns those of an array, which share a code, without their descriptor.
func (v value) elements() (elements []value) {
	rest := v.content()[min(sizeWidth(v[0]), len(v.content())):]
	if len(rest) > 0 && rest[0] == describedCode {
		_, rest = cut(rest[1:])
	}
	if len(rest) == 0 {
		return nil
	}
	code, rest := rest[0], rest[1:]
	for n := lengthOf(code, rest); 0 < n && n <= len(rest); n = lengthOf(code, rest) {
		elements = append(elements, append(value{code}, rest[:n]...))
		rest = rest[n:]
	}
	return elements
}

// sized makes a value whose code has a size of four bytes.
func sized(code byte, content []byte) value {
	return append(binary.BigEndian.AppendUint32(value{code}, uint32(len(content))), content...)
}

func compound(code byte, items []value) value {
	return sized(code, append(binary.BigEndian.AppendUint32(nil, uint32(len(items))), slices.Concat(items...)...))
}
