package lists

import (
	"strings"
	"testing"
)

func TestPathsWithoutABaseAreRefused(t *testing.T) {
	const table = "path,md5\ndata.zip," + digest + "\ntrain/a.zip," + digest + "\nREADME.md," + digest
	checked := Options{Needed: []Needed{{Flag: "--checksum-column", Column: "md5", Checksum: true}}}
	for name, content := range map[string]string{
		"a.csv": table, "a.txt": table, "b.txt": "path\ndata.zip\nREADME.md",
		"a.json":    `{"file_name":"data.zip","md5":"` + digest + `"}`,
		"a.parquet": parquetOf(struct{ Path, MD5 string }{"data.zip", digest}),
	} {
		wantRefusal(t, input(t, name, content, checked), "--base-url")
		_, err := Folder(folderOf(t, map[string]string{name: content, "z.csv": "http://a.test/"}), Options{}, noOutput)
		if err == nil || !strings.Contains(err.Error(), "--base-url") {
			t.Errorf("%s in a folder: error = %v", name, err)
		}
	}
	wantRefusal(t, input(t, "a.csv", "key,md5\ndata.zip,"+digest, checked), "--base-url")
	for _, options := range []Options{{}, checked} {
		wantRefusal(t, input(t, "MD5SUMS", digest+"  data.zip", options), "--base-url")
	}
}

func TestAColumnNamedLikePathsMayHoldURLs(t *testing.T) {
	wantRows(t, input(t, "a.csv", "path,n\nexample.com/a,1", Options{}), `example.com/a {"n":"1"}`)
	wantRows(t, input(t, "a.csv", "path,n\nexample.com/a,1\nhttp://a.test/,2", needing("n")), `example.com/a {"n":"1"}`, `http://a.test/ {"n":"2"}`)
}
