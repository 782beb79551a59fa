package answer

import (
	"net/http"
	"strings"

	"github.com/urlflow/urlflow/core"
	"github.com/urlflow/urlflow/httpfetch/internal/failure"
)

// CheckChallenge fails if a firewall says that it sent a test for browsers in place
// of the page. Another attempt would not pass the test either.
func CheckChallenge(resp *http.Response) error {
	for _, firewall := range []struct{ name, header string }{
		{"AWS WAF", "X-Amzn-Waf-Action"},
		{"Cloudflare", "Cf-Mitigated"},
		{"SiteGround", "Sg-Captcha"},
		{"Vercel", "X-Vercel-Mitigated"},
	} {
		for _, value := range resp.Header[firewall.header] {
			for action := range strings.SplitSeq(strings.ToLower(value), ",") {
				if action = strings.TrimSpace(action); action == "challenge" || action == "captcha" {
					return failure.Permanent(core.HTTPError, "the server answered %d with a bot challenge from %s (%s: %s)",
						resp.StatusCode, firewall.name, strings.ToLower(firewall.header), action)
				}
			}
		}
	}
	return nil
}
