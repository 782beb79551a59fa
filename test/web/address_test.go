package web_test

import (
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch"
	"github.com/urlflow/urlflow/test/origin"
)

func TestLiveAddressIsFoundBehindDeadOnes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ silent, refusing int }{{1, 0}, {0, 4}, {0, 15}, {4, 4}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			t.Parallel()
			farm := origin.Start(t, 1, reply(200, "page", "Connection", "close"))
			_, port, _ := net.SplitHostPort(hostPort(farm.URLs[0]))
			var addresses []string
			for i := range c.silent + c.refusing {
				if addresses = append(addresses, fmt.Sprint("127.3.0.", i+1)); i < c.silent {
					origin.StartDeafOn(t, net.JoinHostPort(addresses[i], port))
				}
			}
			answer := origin.Answer{IPv4: append(addresses, firstHost)}
			names := origin.StartDNS(t, func(string) origin.Answer { return answer })
			// No address is given up within the test's patience.
			client := newClient(t, httpfetch.Config{Resolver: names.Resolver(), ConnectTimeout: time.Hour, Timeout: time.Hour})

			for _, url := range origin.List(withHost(farm.URLs[0], name("a")), 8) {
				client.get(url).want(core.OK).after(1).with("page")
			}
		})
	}
}

func TestWildcardCoversANameThatBeginsWithAHyphen(t *testing.T) {
	t.Parallel()
	farm, stranger := origin.StartTLS(t, 1, routes{}), origin.StartTLS(t, 1, routes{})
	c := newClient(t, httpfetch.Config{RootCAs: trust(t, farm), Resolver: namesAt(t, firstHost).Resolver()})

	c.get(withHost(farm.URLs[0], name("-a"))).want(core.OK)
	c.get(withHost(farm.URLs[0], name("a-"))).want(core.OK)
	c.get(withHost(farm.URLs[0], name("-a.b"))).want(core.TLSError)
	c.get(withHost(farm.URLs[0], name("b.-a"))).want(core.TLSError)
	c.get(withHost(stranger.URLs[0], name("-a"))).want(core.TLSError)
}
