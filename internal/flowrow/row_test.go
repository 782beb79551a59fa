package flowrow

import (
	"bytes"
	"encoding/hex"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/urlflow/urlflow/internal/yson"
)

func unhex(text string) []byte {
	data, _ := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	return data
}

func signed(n int64) uint64 { return uint64(n) }

// vectors are what upstream's tests give as the output of its C++ serializer.
func vectors() map[string]Row {
	return map[string]Row{
		"":               nil,
		"00 00":          {},
		"00 01 01 03 00": {{Column: 1, Type: Int64}},
		"00 01 01 03 01": {{Column: 1, Type: Int64, Bits: signed(-1)}},
		"00 01 01 03 ff ff ff ff ff ff ff ff ff 01": {{Column: 1, Type: Int64, Bits: signed(math.MinInt64)}},
		"00 01 01 03 fe ff ff ff ff ff ff ff ff 01": {{Column: 1, Type: Int64, Bits: math.MaxInt64}},
		"00 01 02 04 ff ff ff ff ff ff ff ff ff 01": {{Column: 2, Type: Uint64, Bits: math.MaxUint64}},
		"00 01 03 05 00 00 00 e8 76 48 17 c2":       {{Column: 3, Type: Double, Bits: math.Float64bits(-2.5e10)}},
		"00 01 04 06 01":                            {{Column: 4, Type: Boolean, Bits: 1}},
		"00 01 04 06 00":                            {{Column: 4, Type: Boolean}},
		"00 01 05 10 00":                            {{Column: 5, Type: String}},
		"00 01 05 10 05 68 65 6c 6c 6f":             {{Column: 5, Type: String, Bytes: []byte("hello")}},
		"00 01 06 02":                               {{Column: 6, Type: Null}},
		"00 01 07 11 05 7b 61 3d 31 7d":             {{Column: 7, Type: Any, Bytes: []byte("{a=1}")}},
		"00 01 08 12 05 5b 31 3b 32 5d":             {{Column: 8, Type: Composite, Bytes: []byte("[1;2]")}},
		"00 03 01 10 01 61 ac 02 02 ff ff 03 06 01": {
			{Column: 1, Type: String, Bytes: []byte("a")}, {Column: 300, Type: Null}, {Column: 65535, Type: Boolean, Bits: 1},
		},
	}
}

func TestUpstreamVectors(t *testing.T) {
	for text, row := range vectors() {
		if got := row.Encode(); !bytes.Equal(got, unhex(text)) {
			t.Errorf("wrote % x, want %s", got, text)
		}
		if got, err := Decode(unhex(text)); err != nil || !reflect.DeepEqual(got, row) {
			t.Errorf("%s: read %v, %v", text, got, err)
		}
	}
}

func TestMalformedRowsAreRefused(t *testing.T) {
	for _, text := range []string{
		"01 00", "00", "00 00 00", "00 01 00 00", "00 01 00 01", "00 01 00 ef 01", "00 01 00 10 02 61",
		"00 01 00 05 00", "00 ff ff ff ff 0f 00 02", "00 01 80 80 04 02",
	} {
		if row, err := Decode(unhex(text)); err == nil {
			t.Errorf("%s was read as %v", text, row)
		}
	}
}

func TestEveryRowSurvivesARoundTrip(t *testing.T) {
	rows := rapid.SliceOf(rapid.Custom(func(t *rapid.T) Value {
		types := []Type{Null, Int64, Uint64, Double, Boolean, String, Any, Composite}
		v := Value{Column: rapid.Uint16().Draw(t, "column"), Type: rapid.SampledFrom(types).Draw(t, "type")}
		switch v.Type {
		case Int64, Uint64, Double:
			v.Bits = signed(rapid.Int64().Draw(t, "bits"))
		case Boolean:
			v.Bits = rapid.Uint64Max(1).Draw(t, "truth")
		case String, Any, Composite:
			v.Bytes = rapid.SliceOfN(rapid.Byte(), 1, 300).Draw(t, "bytes")
		}
		return v
	}))
	for seed := range 500 {
		want := Row(rows.Example(seed))
		if got, err := Decode(want.Encode()); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: %v was read as %v (%v)", seed, want, got, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for text := range vectors() {
		f.Add(unhex(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if row, err := Decode(data); err == nil {
			if again, err := Decode(row.Encode()); err != nil || !reflect.DeepEqual(again, row) {
				t.Errorf("%v became %v (%v)", row, again, err)
			}
		}
	})
}

func TestOnlyTypeV3TellsAListFromAny(t *testing.T) {
	var schema Schema
	err := yson.Unmarshal([]byte(`<strict=%true;unique_keys=%false>[
		{name=a;type=any;type_v3={type_name=optional;item=yson}};
		{name=b;type=any;type_v3={type_name=list;item=int64}}]`), &schema)
	if err != nil || schema.Columns[0].WireType() != Any || schema.Columns[schema.Index("b")].WireType() != Composite {
		t.Errorf("schema = %+v, %v", schema, err)
	}
}
