package lists

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestParquetKeepsItsTypes(t *testing.T) {
	table := string(must(os.ReadFile("testdata/types.parquet")))
	for _, in := range []Input{
		input(t, "plain", table, Options{}), input(t, "packed", zstded(table), Options{}), input(t, "-", table, Options{}),
	} {
		wantRows(t, in,
			`http://a.test/1 {"id":9223372036854775807,"unsigned":18446744073709551615,"float":"NaN","double":"-Infinity","binary":"/wA=",`+
				`"utc":"2024-02-29T12:30:01.0005Z","local":"2024-02-29T12:30:01.0005","date":"1969-12-31","time":"01:02:03",`+
				`"decimal":-12345678901234567890.05,"uuid":"00000000-0000-0000-0000-000000000001","lists":[[1,null],[],null,[2]],`+
				`"structs":[{"z":1,"a":["é","\n"]},null,{"z":null,"a":[]}],"map":{"2":true,"1":null}}`,
			`http://a.test/2 {"id":-1,"unsigned":0,"float":0.1,"double":2.0,"binary":"","utc":null,"local":null,"date":null,"time":null,`+
				`"decimal":0.10,"uuid":null,"lists":[],"structs":null,"map":{}}`,
			`http://a.test/4 {"id":null,"unsigned":null,"float":null,"double":null,"binary":null,"utc":null,"local":null,"date":null,"time":null,`+
				`"decimal":null,"uuid":null,"lists":null,"structs":null,"map":null}`)
	}
	wantRows(t, File("testdata/spark.parquet", Options{}), `http://a.test/1 {"at":"2024-02-29T12:30:01.0005Z","half":-1.5}`)
}

func TestParquetRowsSurvivePagesAndGroups(t *testing.T) {
	type row struct {
		Target string   `parquet:"target"`
		Tags   []string `parquet:"tags"`
	}
	var (
		out  bytes.Buffer
		want []string
	)
	writer := parquet.NewGenericWriter[row](&out, parquet.PageBufferSize(256), parquet.MaxRowsPerRowGroup(700))
	for i := range 2000 {
		r := row{fmt.Sprint("http://a.test/", i), []string{fmt.Sprint(i), "b"}}
		want = append(want, fmt.Sprintf(`%s {"tags":["%d","b"]}`, r.Target, i))
		if i == 1000 {
			r.Tags[1], want[i] = strings.Repeat("x", MaxRowBytes), "line 1001: "+problemTooLong
		}
		must(writer.Write([]row{r}))
	}
	must(0, writer.Close())
	wantRows(t, input(t, "list.parquet", out.String(), Options{}), want...)
}

func TestPipedParquetHasNoFileToLeaveBehind(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	in := input(t, "-", string(must(os.ReadFile("testdata/spark.parquet"))), Options{})
	_, closer, err := in.Open()
	if err != nil {
		t.Fatal(err)
	}
	if names := must(os.ReadDir(dir)); len(names) > 0 {
		t.Errorf("while it is open, the folder has %v", names)
	}
	must(0, closer.Close())
}

func TestDamagedParquetDoesNotCrash(t *testing.T) {
	whole, refused := must(os.ReadFile("testdata/types.parquet")), 0
	for at := 5; at < len(whole); at += 13 {
		broken := bytes.Clone(whole)
		broken[at] ^= 0x15
		if _, err := collect(input(t, "list", string(broken), Options{})); err != nil {
			refused++
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
