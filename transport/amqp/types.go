package amqp

import (
	"encoding/json"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/transport/internal/wiretext"
)

// TypesHeader holds the types of the headers that were not text, so that a target
// can restore them. It is JSON in the shape of the headers, as {"retries":"int32"}.
const TypesHeader = "amqp.header-types"

var scalars = map[string]reflect.Type{
	"bool": reflect.TypeFor[bool](), "string": reflect.TypeFor[string](), "bytes": reflect.TypeFor[[]byte](),
	"int8": reflect.TypeFor[int8](), "int16": reflect.TypeFor[int16](), "int32": reflect.TypeFor[int32](), "int64": reflect.TypeFor[int64](),
	"uint8": reflect.TypeFor[uint8](), "uint16": reflect.TypeFor[uint16](), "uint32": reflect.TypeFor[uint32](),
	"float32": reflect.TypeFor[float32](), "float64": reflect.TypeFor[float64](),
	"decimal": reflect.TypeFor[amqp.Decimal](), "time": reflect.TypeFor[time.Time](),
}

// shapeOf returns a value with the name of its type in the place of each scalar.
func shapeOf(value any) any {
	switch value := value.(type) {
	case nil:
		return "void"
	case []byte:
		return "bytes"
	case amqp.Table:
		shape := make(map[string]any, len(value))
		for name, field := range value {
			shape[name] = shapeOf(field)
		}
		return shape
	case []any:
		shape := make([]any, len(value))
		for i, field := range value {
			shape[i] = shapeOf(field)
		}
		return shape
	}
	return strings.ToLower(reflect.TypeOf(value).Name())
}

// parseShapes reads a [TypesHeader]. If that is damaged, the headers stay text.
func parseShapes(header string) (shapes map[string]any) {
	_ = json.Unmarshal([]byte(header), &shapes)
	return shapes
}

func text(value any) string {
	d, ok := value.(amqp.Decimal)
	if !ok {
		return wiretext.Of(value)
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(d.Scale)), nil)
	return new(big.Rat).SetFrac(big.NewInt(int64(d.Value)), unit).FloatString(int(d.Scale))
}

// typed undoes text. A header that no longer fits its shape, as after a step, stays text.
func typed(header string, shape any) any {
	var value any
	switch shape {
	case nil:
		return header
	case "bytes":
		value = []byte(header)
	case "time":
		value = fromJSON([]byte(strconv.Quote(header)), shape)
	case "decimal":
		whole, fraction, _ := strings.Cut(header, ".")
		n, _ := strconv.ParseInt(whole+fraction, 10, 32) // a failure shows below
		value = amqp.Decimal{Scale: uint8(len(fraction)), Value: int32(n)}
	default:
		value = fromJSON([]byte(header), shape)
	}
	if text(value) != header {
		return header
	}
	return value
}

// fromJSON leaves out whatever does not fit the shape.
func fromJSON(data []byte, shape any) any {
	switch shape := shape.(type) {
	case map[string]any:
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(data, &fields)
		table := make(amqp.Table, len(fields))
		for name, field := range fields {
			if len(name) <= maxName {
				table[name] = fromJSON(field, shape[name])
			}
		}
		return table
	case []any:
		var fields []json.RawMessage
		_ = json.Unmarshal(data, &fields)
		var array []any
		for i := range min(len(fields), len(shape)) {
			array = append(array, fromJSON(fields[i], shape[i]))
		}
		return array
	case string:
		if t, ok := scalars[shape]; ok {
			value := reflect.New(t)
			_ = json.Unmarshal(data, value.Interface())
			return value.Elem().Interface()
		}
	}
	return nil
}

// sizeOf returns no less than what a value takes on the wire.
func sizeOf(value any) int {
	size := 5
	switch value := value.(type) {
	case string:
		size += len(value)
	case []byte:
		size += len(value)
	case amqp.Table:
		for name, field := range value {
			size += 1 + len(name) + sizeOf(field)
		}
	case []any:
		for _, field := range value {
			size += sizeOf(field)
		}
	default:
		size = 9
	}
	return size
}
