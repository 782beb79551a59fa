package httpfetch

import (
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
)

func TestStoredRedirectsKeepTheirBytes(t *testing.T) {
	first := &core.Redirect{Body: []byte("\xff"), Exchange: core.Exchange{
		URL: "http://a.test/", Status: 302, Sent: time.Unix(1e9, 5).UTC(), Address: netip.MustParseAddr("192.0.2.1"), Cut: true,
		ResponseHeader: map[string][]string{"Location": {"/\xe9"}},
	}}
	for _, want := range []*core.Redirect{nil, {Exchange: core.Exchange{Status: 301}, Before: first}} {
		if got := unpackRedirects(packRedirects(want)); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
