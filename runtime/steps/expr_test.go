package steps_test

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/runtime/steps"
	"github.com/bridgectl/bridgectl/transport"
)

func evaluate(source, payload string) (string, error) {
	x, err := steps.Compile(source)
	if err != nil {
		return "", err
	}
	return x.Text(&transport.Envelope{ID: "m1", Subject: "in", Headers: map[string]string{"x-tenant": "acme"}, Payload: []byte(payload)})
}

func wantValue(t *testing.T, source, payload, want string) {
	t.Helper()
	if got, err := evaluate(source, payload); got != want || err != nil {
		t.Errorf("%s on %s = %s, %v; want %s", source, payload, got, err, want)
	}
}

func TestValues(t *testing.T) {
	for _, c := range []struct{ source, payload, want string }{
		{`id + " " + subject + " " + text`, `not JSON`, `m1 in not JSON`},
		{`[headers["X-Tenant"], headers.absent, "X-TENANT" in headers, "a" in headers]`, ``, `["acme","",true,false]`},
		{`$env.payload.a`, `{"a":1}`, `1`},
		{`merge(payload, {b: "<&>"})`, `{"a":1,"b":2}`, `{"a":1,"b":"<&>"}`},
		{`payload.a?.b ?? "none"`, `{}`, `none`},
		{`[payload.a == nil, payload.b in ["x"], "b" in payload, payload.b not in ["y"]]`, `{"b":"x"}`, `[true,true,true,true]`},
		{`date("2026-01-02") - duration("24h") < date("2026-01-02")`, ``, `true`},
		{`[1 < payload < 3, payload in 1..5, -payload]`, `2.0`, `[true,true,-2.0]`},
		{`[payload * 2, payload / 2, payload ** 2, round(payload), abs(payload), type(payload)]`, `2.50`, `[5,1.25,6.25,3,2.5,"float"]`},
		{`[sum(payload), max(payload), sort(payload), sum(payload, # * 2), sortBy(payload, #)]`, `[10.0,9.50]`, `[19.5,10,[9.5,10],39,[9.50,10.0]]`},
		{`filter(payload, # > 1)[0:1]`, `[1.0,1.00000000000000000001]`, `[1.00000000000000000001]`},
		{`payload == {a: [1, 0.1]}`, `{"a":[1.0,0.10]}`, `true`},
		{`[payload, 0.1, 1 / 10]`, `0.10000000000000000001`, `[0.10000000000000000001,0.1,0.1]`},
		{`"é" != "" && payload == 0.10000000000000000001`, `0.10000000000000000001`, `true`},
		{`round(0.10000000000000000001 * 10)`, ``, `1`},
		{`[payload == 9007199254740992.0, payload == 9007199254740993.0, payload in [9007199254740992]]`, `9007199254740993`, `[false,true,false]`},
		{`[payload + 1, payload * 2, -payload - 1]`, `9223372036854775807`, `[9223372036854775808,18446744073709551614,-9223372036854775808]`},
		{`-payload`, `-9223372036854775808`, `9223372036854775808`},
		{`[payload % 10, payload == 18446744073709551615.0, float(payload) > 1e19]`, `18446744073709551615`, `[5,true,true]`},
		{`payload == "18446744073709551615"`, `18446744073709551615`, `false`},
	} {
		wantValue(t, c.source, c.payload, c.want)
	}
}

var spellings = []string{
	"0", "-0", "1.0", "1.50", "0.1", "0.0000001", "1E3", "1e400", "0.10000000000000000001", "3.141592653589793238462643383279",
	"9007199254740991", "9007199254740992", "9007199254740993", "9007199254740992.0", "9007199254740992.5", "9007199254740993.0",
	"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
	"18446744073709551614", "18446744073709551615", "1000000000000000000000000",
}

func TestNumbersKeepTheirSpelling(t *testing.T) {
	for _, n := range spellings {
		for _, source := range []string{`payload.n`, `string(payload.n)`, `toJSON(payload.n)`, `merge(payload, {}).n`} {
			wantValue(t, source, `{"n":`+n+`}`, n)
		}
	}
	all := "[" + strings.Join(spellings, ",") + "]"
	wantValue(t, `map(payload, #)`, all, all)
}

func TestComparisonsAreExact(t *testing.T) {
	const source = `let a = payload[0]; let b = payload[1]; [a == b, a != b, a < b, a <= b, a > b, a >= b, a in [b]]`
	for _, a := range spellings {
		for _, b := range spellings {
			x, _ := new(big.Rat).SetString(a)
			y, _ := new(big.Rat).SetString(b)
			c := x.Cmp(y)
			wantValue(t, source, "["+a+","+b+"]", fmt.Sprintf("[%t,%t,%t,%t,%t,%t,%t]", c == 0, c != 0, c < 0, c <= 0, c > 0, c >= 0, c == 0))
		}
	}
}

func TestExpressionErrors(t *testing.T) {
	for _, c := range []struct{ source, payload, want string }{
		{`paylod.a`, `{}`, `unknown name paylod (column 1)`},
		{`subject > 1`, `{}`, `mismatched types`},
		{`fromJSON(text)`, `{}`, `fromJSON`},
		{`payload`, ``, `not JSON`},
		{`payload`, `{} {}`, `more follows`},
		{`payload`, "\"\xff\"", `not UTF-8`},
		{`payload.a`, `{}`, `no value`},
		{`payload.a > 1`, `{}`, `invalid operation`},
		{`payload % 0`, `1`, `zero`},
		{`payload / 0`, `1`, `unsupported value`},
		{`merge(payload, {})`, `1`, `only objects`},
		{`int(payload)`, `18446744073709551615`, `would be rounded`},
		{`max(payload)`, `[18446744073709551615]`, `would be rounded`},
		{`payload > 1`, `1e999999999`, `too large`},
		{`payload > 1`, strings.Repeat("9", 2000), `too long`},
	} {
		if _, err := evaluate(c.source, c.payload); !errors.Is(err, steps.ErrExpression) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s on %.40s: %v; want an expression error with %q", c.source, c.payload, err, c.want)
		}
	}
	if _, err := steps.CompileCondition(`subject`); !errors.Is(err, steps.ErrExpression) {
		t.Errorf("a text as a condition: %v", err)
	}
}
