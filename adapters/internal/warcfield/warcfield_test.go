package warcfield

import "testing"

func TestURI(t *testing.T) {
	for url, want := range map[string]string{
		"https://me:p@ss@a.io/x@y": "https://a.io/x@y", "http:me:pw@a.io/": "https://a.io/", "//me:pw@a.io": "https://a.io",
		"a.io/?u=http://b@c#top": "https://a.io/?u=http://b@c", "http://a.io/é \r\nx": "http://a.io/%C3%A9%20%0D%0Ax",
	} {
		if got := URI(url); got != want {
			t.Errorf("%q became %q", url, got)
		}
	}
}
