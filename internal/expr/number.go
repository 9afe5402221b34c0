package expr

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	ops "github.com/expr-lang/expr/vm/runtime"
)

// The functions here fail as the operators of expr-lang do: with a panic, which
// its machine turns into the expression's error.
var (
	errWide  = errors.New("an integer beyond 64 bits would be rounded here; use float() to allow that")
	errRange = errors.New("a number is too long or too large to compute with")
)

// These bound what one number in a payload can cost.
const (
	maxDigits         = 1000
	maxExponentDigits = 3
)

// narrow makes a number an int or a float64 if that would be written the same.
// Any other stays as it is spelled.
func narrow(n json.Number) value {
	if i, err := strconv.Atoi(n.String()); err == nil && n != "-0" {
		return i
	}
	f, err := n.Float64()
	if err == nil && !isInteger(n) && math.Abs(f) >= 1e-6 && strconv.FormatFloat(f, 'f', -1, 64) == n.String() {
		return f
	}
	return n
}

func isInteger(v value) bool {
	switch v := v.(type) {
	case int:
		return true
	case json.Number:
		return !strings.ContainsAny(v.String(), ".eE")
	}
	return false
}

// exactly returns a number's value, or nil for anything else. A float64 stands
// for its shortest decimal, so that 0.1 is 0.10.
func exactly(v value) *big.Rat {
	switch v := v.(type) {
	case int:
		return big.NewRat(int64(v), 1)
	case float64:
		r, _ := new(big.Rat).SetString(strconv.FormatFloat(v, 'g', -1, 64))
		return r
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(v.String()), "e")
		if len(v) > maxDigits || len(strings.TrimLeft(exponent, "+-0")) > maxExponentDigits {
			panic(errRange)
		}
		r, _ := new(big.Rat).SetString(v.String())
		return r
	}
	return nil
}

func isNumber(v value) bool {
	switch v.(type) {
	case int, float64, json.Number:
		return true
	}
	return false
}

// isSmall reports whether expr-lang's own comparisons are exact for a number.
func isSmall(v value) bool {
	i, isInt := v.(int)
	_, isFloat := v.(float64)
	return isFloat || isInt && math.Abs(float64(i)) < 1<<53
}

// comparison makes an operator exact for numbers.
func comparison(holds func(a, b value) bool) func(a, b value) bool {
	return func(a, b value) bool {
		if !isNumber(a) || !isNumber(b) || isSmall(a) && isSmall(b) {
			return holds(a, b)
		}
		if x, y := exactly(a), exactly(b); x != nil && y != nil {
			return holds(x.Cmp(y), 0)
		}
		return holds(toFloat(a), toFloat(b)) // one is infinite or NaN
	}
}

func equal(a, b value) bool {
	switch a := a.(type) {
	case []value:
		if b, ok := b.([]value); ok {
			return slices.EqualFunc(a, b, equal)
		}
	case map[string]value:
		if b, ok := b.(map[string]value); ok {
			return maps.EqualFunc(a, b, equal)
		}
	}
	return comparison(ops.Equal)(a, b)
}

func within(needle, haystack value) bool {
	if elements, ok := haystack.([]value); ok {
		return slices.ContainsFunc(elements, func(element value) bool { return equal(needle, element) })
	}
	return ops.In(needle, haystack)
}

// arithmetic makes an operator exact for integers, which then never wrap around.
func arithmetic(onIntegers func(z, x, y *big.Int) *big.Int, otherwise func(a, b value) value) func(a, b value) value {
	return func(a, b value) value {
		if !isInteger(a) || !isInteger(b) {
			return otherwise(approximate(a), approximate(b))
		}
		return narrow(json.Number(onIntegers(new(big.Int), exactly(a).Num(), exactly(b).Num()).String()))
	}
}

func negate(v value) value {
	if i, ok := v.(int); ok && i == math.MinInt {
		v = json.Number(strconv.Itoa(i))
	}
	n, ok := v.(json.Number)
	if !ok {
		return ops.Negate(v)
	}
	if positive, was := strings.CutPrefix(n.String(), "-"); was {
		return narrow(json.Number(positive))
	}
	return narrow("-" + n)
}

// approximate readies a number, or an array of them, for what takes only ints
// and floats. It rounds decimals, but no integer: that is likely an ID.
func approximate(v value) value {
	switch v := v.(type) {
	case json.Number:
		if isInteger(v) && v != "-0" {
			panic(errWide)
		}
	case []value:
		elements := make([]value, len(v))
		for i, element := range v {
			elements[i] = approximate(element)
		}
		return elements
	}
	return toFloat(v)
}

// toFloat rounds a number that was kept as it is spelled, and leaves all else.
func toFloat(v value) value {
	n, ok := v.(json.Number)
	if !ok {
		return v
	}
	f, err := n.Float64()
	if err != nil {
		panic(errRange)
	}
	return f
}
