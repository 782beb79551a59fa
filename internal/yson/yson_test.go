package yson

import (
	"bytes"
	"encoding/hex"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type hostState struct {
	Host    string   `yson:"host"`
	Pending []string `yson:"pending_urls"`
	Skipped int      `yson:"-"`
	Absent  []int    `yson:"absent,omitempty"`
}

func TestTheUpstreamExamplesStateByteForByte(t *testing.T) {
	want, _ := hex.DecodeString("7b0108686f73743d0108612e696f3b011870656e64696e675f75726c733d5b" +
		"011a687474703a2f2f612e696f2f313b011a687474703a2f2f612e696f2f323b5d3b7d")
	state := hostState{Host: "a.io", Pending: []string{"http://a.io/1", "http://a.io/2"}}
	if got, err := MarshalFormat(state, FormatBinary); err != nil || !bytes.Equal(got, want) {
		t.Errorf("wrote %x, %v", got, err)
	}
	var read hostState
	if err := Unmarshal(want, &read); err != nil || !reflect.DeepEqual(read, state) {
		t.Errorf("read %+v, %v", read, err)
	}
}

func TestText(t *testing.T) {
	for text, want := range map[string]any{
		"-5": int64(-5), "5u": uint64(5), "1.": 1.0, "1e3": 1e3, "%-inf": math.Inf(-1), "%true": true, " # ": nil,
		"a-b.c_1":              "a-b.c_1",
		`"\x41\101\0\n\"\400"`: "AA\x00\n\" 0",
		"[a; b ;]":             []any{"a", "b"},
		`<k=1>{"x"=[]}`:        &ValueWithAttrs{Attrs: map[string]any{"k": int64(1)}, Value: map[string]any{"x": []any{}}},
	} {
		var got any
		if err := Unmarshal([]byte(text), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: read %#v, %v", text, got, err)
		}
	}
}

func TestMalformedInputIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, text := range []string{
		"", "[secret", "{secret}", "{1=secret}", `"secret`, "secret secret", "[;]", "%secret", "1secret", "-1u",
		"9223372036854775808", "\x01\x10secret", "\x01\x01", "\x03secret", "<a=1><b=2>secret", "0x1.p1",
		strings.Repeat("[", MaxDepth+1) + strings.Repeat("]", MaxDepth+1),
	} {
		if err := Unmarshal([]byte(text), new(any)); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.20q: error %v", text, err)
		}
	}
}

func TestStructs(t *testing.T) {
	type column struct {
		Name  string  `yson:"name"`
		Width uint8   `yson:"width"`
		Ratio float64 `yson:"ratio,omitempty"`
		Note  *string `yson:"note"`
	}
	type schema struct {
		Strict  bool     `yson:"strict,attr"`
		Columns []column `yson:",value"`
	}
	var got schema
	err := Unmarshal([]byte(`<strict=%true;other=[1]>[{name=<a=1>n;width=3;ratio=2u;note=#;extra={}}]`), &got)
	if want := (schema{true, []column{{Name: "n", Width: 3, Ratio: 2}}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v, %v", got, err)
	}
	if text, _ := Marshal(got); string(text) != `<"strict"=%true;>[{"name"="n";"width"=3u;"ratio"=2.0;"note"=#;};]` {
		t.Errorf("wrote %s", text)
	}
	for _, text := range []string{"{width=256}", "{width=-1}", "{width=1.5}", "{width=[]}"} {
		if err := Unmarshal([]byte(text), new(column)); err == nil || !strings.HasPrefix(err.Error(), "width: ") {
			t.Errorf("%s: error %v", text, err)
		}
	}
}

func TestACycleIsNotWritten(t *testing.T) {
	cycle := map[string]any{}
	cycle["self"] = cycle
	if _, err := Marshal(cycle); err == nil {
		t.Error("no error")
	}
}

// canonical is equal for equal values, NaN included.
func canonical(t *testing.T, data []byte) string {
	t.Helper()
	var value any
	if err := Unmarshal(data, &value); err != nil {
		t.Fatalf("%q: %v", data, err)
	}
	text, err := Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestFilesFromTheOfficialLibraryAndACluster(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/data/yson/*.yson")
	if len(paths) == 0 {
		t.Skip("the outside test data is not beside this checkout")
	}
	documents := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		text := canonical(t, data)
		if again := canonical(t, []byte(text)); again != text {
			t.Errorf("%s changed in a round trip", path)
		}
		documents[filepath.Base(path)] = text
	}
	text := documents["sdk_text.yson"]
	if text != documents["sdk_binary.yson"] || !strings.Contains(text, `"byte_array"="\336\255\276\357\000\377B"`) {
		t.Errorf("the two forms of one document differ:\n%s\n%s", text, documents["sdk_binary.yson"])
	}
}

func anyValue(depth int) *rapid.Generator[any] {
	text := rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) })
	scalars := rapid.OneOf(rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(),
		rapid.Uint64().AsAny(), rapid.Float64().AsAny(), text.AsAny())
	if depth == 0 {
		return scalars
	}
	inner := anyValue(depth - 1)
	bare := rapid.OneOf(scalars, rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.MapOfN(text, inner, 0, 4).AsAny())
	return rapid.OneOf(bare, rapid.Custom(func(t *rapid.T) any {
		return &ValueWithAttrs{Attrs: rapid.MapOfN(text, inner, 1, 2).Draw(t, "attrs"), Value: bare.Draw(t, "value")}
	}))
}

func TestEveryValueSurvivesARoundTrip(t *testing.T) {
	values := anyValue(3)
	for seed := range 500 {
		want := values.Example(seed)
		for _, format := range []Format{FormatBinary, FormatText, FormatPretty} {
			var got any
			data, err := MarshalFormat(want, format)
			if err != nil || Unmarshal(data, &got) != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d: %q was read as %#v (%v)", seed, data, got, err)
			}
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add([]byte(`<a=1u>{host="\x00";pending_urls=[a;#;%nan;-1.5e3]}`))
	f.Add([]byte("[\x01\x02a;\x02\x01;\x03\x00\x00\x00\x00\x00\x00\xf0\x3f;\x04;\x06\x80\x01]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var value any
		if Unmarshal(data, &value) != nil {
			if Unmarshal(data, new(hostState)) == nil {
				t.Error("malformed input was read into a struct")
			}
			return
		}
		binary, err := MarshalFormat(value, FormatBinary)
		if text := canonical(t, data); err != nil || canonical(t, binary) != text || canonical(t, []byte(text)) != text {
			t.Errorf("the value changed in a round trip (%v)", err)
		}
	})
}
