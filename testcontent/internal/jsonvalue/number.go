package jsonvalue

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"strconv"
)

// maxPadding is how many zeros are written out before an exponent takes over.
const maxPadding = 40

// AppendNumber appends the one spelling of a JSON number's exact value.
// A number that is written plainly, with no zero to spare, is spelled as it is.
func AppendNumber(dst, number []byte) []byte {
	mantissa, exponent := number, new(big.Int)
	if i := bytes.IndexAny(number, "eE"); i >= 0 {
		if len(number)-i > maxPadding {
			return append(dst, number...) // no arithmetic on an absurd exponent
		}
		mantissa = number[:i]
		exponent.SetString(string(number[i+1:]), 10)
	}
	mantissa, negative := bytes.CutPrefix(mantissa, []byte("-"))
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	padded := bytes.TrimLeft(append(whole[:len(whole):len(whole)], fraction...), "0")
	digits := bytes.TrimRight(padded, "0")
	if len(digits) == 0 {
		return append(dst, '0')
	}
	exponent.Add(exponent, big.NewInt(int64(len(padded)-len(digits)-len(fraction))))

	if negative {
		dst = append(dst, '-')
	}
	if places := -exponent.Int64(); exponent.IsInt64() && 0 < places && places <= maxPadding {
		point := len(digits) - int(places)
		if point <= 0 {
			return slices.Concat(dst, []byte("0."), bytes.Repeat([]byte("0"), -point), digits)
		}
		return slices.Concat(dst, digits[:point], []byte("."), digits[point:])
	}
	dst = append(dst, digits...)
	if zeros := exponent.Int64(); exponent.IsInt64() && 0 <= zeros && zeros <= maxPadding {
		return append(dst, bytes.Repeat([]byte("0"), int(zeros))...)
	}
	return exponent.Append(append(dst, 'e'), 10)
}

func sameNumber(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	if IsPlainNumber(a) && IsPlainNumber(b) && a[0] != '-' && b[0] != '-' {
		return bytes.Equal(trimFraction(a), trimFraction(b))
	}
	var x, y [32]byte
	return bytes.Equal(AppendNumber(x[:0], a), AppendNumber(y[:0], b))
}

// trimFraction takes the zeros to spare off the end of a plain number.
func trimFraction(number []byte) []byte {
	if bytes.IndexByte(number, '.') < 0 {
		return number
	}
	return bytes.TrimSuffix(bytes.TrimRight(number, "0"), []byte("."))
}

// Inexact reports whether a number that went through a float64 and 15 printed
// digits may stand for more than one integer.
func Inexact(number []byte) bool {
	short := len(number) <= 15 && bytes.IndexByte(number, 'e') < 0 && bytes.IndexByte(number, 'E') < 0
	return !short && math.Abs(toFloat(number)) >= 1e15
}

// roundsTo reports whether such a trip could turn one number into the other.
func roundsTo(a, b []byte) bool {
	x, y := toFloat(a), toFloat(b)
	return x == y || math.Abs(x-y) <= 1e-15*max(math.Abs(x), math.Abs(y)) && !math.IsInf(x-y, 0)
}

func toFloat(number []byte) float64 {
	f, _ := strconv.ParseFloat(string(number), 64) // out of range is an infinity
	return f
}
