package servicebus

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/transport/internal/wiretext"
)

const (
	applicationProperties = 0x74 // the descriptor of that section
	maxDepth              = 64
	// hidden goes before the name of a property that the SDK takes for a text, and panics at otherwise.
	hidden = "\x00"
)

// mendMessage turns into text the values that the SDK cannot decode, or shows as debug text.
func mendMessage(message []byte, depth int) (mended []byte) {
	for {
		section, rest := cut(message)
		descriptor, inner := section.described()
		if inner == nil {
			return append(mended, message...)
		}
		inner = mend(inner, depth)
		if descriptor.number() == applicationProperties {
			inner = hideDeadLetterProperties(inner)
		}
		mended = append(append(append(mended, describedCode), descriptor...), inner...)
		message = rest
	}
}

func hideDeadLetterProperties(properties value) value {
	items := properties.items()
	for i := 0; i < len(items); i += 2 {
		if name := string(items[i].content()); name == "DeadLetterReason" || name == "DeadLetterErrorDescription" {
			items[i] = textValue(hidden + name)
			properties = compound(map32, items)
		}
	}
	return properties
}

func textValue(text string) value { return sized(string32, []byte(text)) }

func mend(v value, depth int) value {
	if depth > maxDepth {
		return v
	}
	switch v[0] {
	case describedCode:
		return mendDescribed(v, depth)
	case charCode:
		return textValue(string(rune(v.number())))
	case decimal32, decimal64, decimal128:
		return textValue(decimalText(v.content()))
	case list8, list32:
		return mendItems(v, list32, v.items(), depth)
	case map8, map32:
		return mendItems(v, map32, v.items(), depth)
	case array8, array32:
		return mendItems(v, list32, v.elements(), depth)
	}
	return v
}

// mendItems returns v itself if none of its items needs mending.
func mendItems(v value, code byte, items []value, depth int) value {
	mended := make([]value, len(items))
	for i, item := range items {
		mended[i] = mend(item, depth+1)
		// The answer to a peek holds messages so.
		if code == map32 && i%2 == 1 && string(items[i-1].content()) == "message" && (item[0] == binary8 || item[0] == binary32) {
			if message := mendMessage(item.content(), depth+1); !bytes.Equal(message, item.content()) {
				mended[i] = sized(binary32, message)
			}
		}
	}
	if slices.EqualFunc(items, mended, slices.Equal) {
		return v
	}
	return compound(code, mended)
}

// .NET counts time in ticks, from the year 1.
const (
	ticksPerSecond = 10_000_000
	tick           = time.Second / ticksPerSecond
)

// mendDescribed returns what a value describes. That is the text itself for a Uri.
func mendDescribed(v value, depth int) value {
	descriptor, inner := v.described()
	ticks := int64(inner.number())
	if inner[0] == smallLongCode {
		ticks = int64(int8(ticks))
	}
	switch name, isLong := string(descriptor.content()), inner[0] == longCode || inner[0] == smallLongCode; {
	case isLong && name == "com.microsoft:datetime-offset":
		return textValue(wiretext.Of(time.Unix(time.Time{}.Unix()+ticks/ticksPerSecond, ticks%ticksPerSecond*int64(tick))))
	case isLong && name == "com.microsoft:timespan":
		seconds := big.NewRat(ticks, ticksPerSecond).FloatString(7)
		return textValue(strings.TrimSuffix(strings.TrimRight(seconds, "0"), ".") + "s")
	}
	return mend(inner, depth+1)
}

// decimalFormats are those of IEEE 754, by their size.
var decimalFormats = map[int]struct{ exponentBits, bias int }{4: {8, 101}, 8: {10, 398}, 16: {14, 6176}}

// decimalText reads a decimal number in the binary integer encoding of IEEE 754.
func decimalText(b []byte) string {
	format, rest, left := decimalFormats[len(b)], new(big.Int).SetBytes(b), 8*len(b)
	take := func(bits int) int {
		left -= bits
		top := new(big.Int).Rsh(rest, uint(left))
		rest.Sub(rest, new(big.Int).Lsh(top, uint(left)))
		return int(top.Int64())
	}
	sign := strings.Repeat("-", take(1))
	switch b[0] & 0x7c {
	case 0x7c:
		return "NaN"
	case 0x78:
		return sign + "Infinity"
	}
	isLarge := b[0]&0x60 == 0x60 // then the exponent comes two bits later, and the digits start with 100
	if isLarge {
		take(2)
	}
	exponent := take(format.exponentBits) - format.bias
	if isLarge {
		rest.SetBit(rest, left+2, 1)
	}
	if exponent > 0 || exponent < -40 {
		return fmt.Sprintf("%s%de%d", sign, rest, exponent)
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(-exponent)), nil)
	return sign + new(big.Rat).SetFrac(rest, unit).FloatString(-exponent)
}
