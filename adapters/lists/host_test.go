package lists

import "testing"

func TestWhatIsPlainlyAHost(t *testing.T) {
	for _, arg := range []string{
		"example.com", "Example.ORG./a.txt", "a.github.io/x", "a.co.za", "пример.рф", "example.com?q=1",
		"127.0.0.1/a", "[::1]/a", "[::1]:80", "localhost:8080/a",
	} {
		if !StartsWithHost(arg) {
			t.Errorf("%q is not taken for a URL", arg)
		}
	}
	for _, arg := range []string{"urls.txt", "urls.csv.gz", "list", "com", "./example.com", "data/example.com", "/a.com", `C:\urls`, ".com"} {
		if StartsWithHost(arg) {
			t.Errorf("%q is taken for a URL", arg)
		}
	}
}
