package metajson

import "testing"

func TestCell(t *testing.T) {
	const meta = `{"Name":"upper","name":"a \"b\"","MD5 ":"x","id":12345678901234567890,"none":null,"tags":["a",{"name":1}]}`
	for column, want := range map[string]string{
		"name": `a "b"`, "Name": "upper", "NAME": "upper", "md5": "x", "id": "12345678901234567890", "none": "", "tags": `["a",{"name":1}]`,
	} {
		if got, found := Cell(meta, column); got != want || !found {
			t.Errorf("%s: got %q, %v", column, got, found)
		}
	}
	for _, meta := range []string{"", meta, `["a"]`, `{"a"`} {
		if got, found := Cell(meta, "a"); found {
			t.Errorf("%s: got %q", meta, got)
		}
	}
}
