package hostpolicy

import (
	"strings"
	"testing"
)

func TestRobotsTags(t *testing.T) {
	tags := NewRobotsTags("My-Bot/1.0 (+https://example.org)", []string{"NoAI", "noindex"})
	for headers, denied := range map[string]bool{
		"noai": true, "NOAI": true, "nofollow,noai": true, "nofollow, noimageai noai": true, "nofollow\nnoai": true, "none": true,
		"my-bot: noai": true, "MY-BOT:nofollow, noai": true, "*: noai": true, "other: nofollow, my-bot: noai": true, "other: nofollow\nnoai": true,
		"max-snippet: 20, noai": true, "unavailable_after: 25 Jun 2030 15:00:00 PST, noai": true,

		"": false, "all": false, "noimageai": false, "noaix": false, "other: noai": false, "other: nofollow, noai": false,
		"my-bot-news: noai": false, "my-bot: nofollow, other: noai": false, "max-image-preview: none": false, "max-image-preview:none": false,
	} {
		if err := tags.Check(strings.Split(headers, "\n")); (err != nil) != denied {
			t.Errorf("%q: got %v", headers, err)
		}
	}
}
