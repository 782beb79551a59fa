package robots

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func TestTheRFC(t *testing.T) {
	const all = "user-agent: *\n"
	for _, c := range []struct {
		section, file, path string
		allowed             bool
	}{
		{"2.1 rules before any group", "disallow: /\n" + all, "/a", true},
		{"2.2 any line ending, and a byte-order mark", "\ufeffUser-Agent: *\rDISALLOW:/a # why\r\n", "/a", false},
		{"2.2.1 a named group beats the star", all + "disallow: /\nuser-agent: URLflow/2\ndisallow:", "/a", true},
		{"2.2.1 groups merge", "user-agent: urlflow\nallow: /b\nuser-agent: urlflow\ndisallow: /a", "/a", false},
		{"2.2.1 a longer name is another agent", "user-agent: urlflowbot\ndisallow: /", "/a", true},
		{"2.2.2 the longest match wins", all + "allow: /a\ndisallow: /a/b", "/a/b/c", false},
		{"2.2.2 allow wins a tie", all + "disallow: /a\nallow: /a", "/a", true},
		{"2.2.2 unreserved escapes", all + "disallow: /%61", "/a", false},
		{"2.2.2 other text", all + "disallow: /é b", "/%c3%a9%20b", false},
		{"2.2.2 an escaped slash is no slash", all + "disallow: /a/b", "/a%2Fb", true},
		{"2.2.2 a query, escaped in the rule", all + "disallow: /x?to=https%3A%2f%2Fa.test", "/x?to=https://a.test", false},
		{"2.2.2 a query, escaped in the URL", all + "disallow: /x?to=https://a.test", "/x?to=https%3a%2F%2Fa.test", false},
		{"2.2.2 a star that leads into the query", all + "disallow: /*to=a%2Fb*%3A$", "/x?to=a/b&c:", false},
		{"2.2.2 a star that stays in the path", all + "disallow: /*a%2Fb", "/a/b?c", true},
		{"2.2.2 an escaped slash before a query", all + "disallow: /a%2Fb?c", "/a/b?c", true},
		{"2.2.2 an escaped question mark begins no query", all + "disallow: /a%3F/", "/a%3F%2F", true},
		{"2.2.2 both spellings are as long", all + "disallow: /?a=%2F\nallow: /?a=/", "/?a=/", true},
		{"2.2.2 an escape that keeps a parameter whole", all + "disallow: /*%3D\ndisallow: /*%26\ndisallow: /*%2B", "/?a=1&b=2+3", true},
		{"2.2.2 robots.txt itself", all + "disallow: /", "/robots.txt", true},
		{"2.2.3 an escaped star", all + "disallow: /a%2A", "/a*", false},
		{"2.2.3 an escaped star is no wildcard", all + "disallow: /a%2A", "/ab", true},
		{"2.2.4 other records end no group", all + "sitemap: x\nuser-agent: b\ndisallow: /", "/a", false},
		{"2.5 a rule just within the limit", all + strings.Repeat("\n", MaxBytes-30) + "disallow: /a\n" + strings.Repeat("\n", 30), "/a", false},
		{"2.5 a rule that the limit cuts", all + strings.Repeat("\n", MaxBytes-len(all)-11) + "disallow: /abc", "/abc", true},
	} {
		if got := Parse([]byte(c.file), "urlflow/1.0 (+https://a.test)").Allows(c.path); got != c.allowed {
			t.Errorf("%s: allowed = %v", c.section, got)
		}
	}
}

func TestMistakesAreUnderstood(t *testing.T) {
	const deny = "User-agent: *\r\nDisallow: /x:é\r\n"
	inUTF16 := func(order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
		text, _ = unicode.UTF16(order, mark).NewEncoder().String(text)
		return text
	}
	for file, allowed := range map[string]bool{
		"User-agent *\nDisallow /x":                 false,
		"User agent\t*\nDisallow \t /x:é # why":     false,
		"useragent : *\nDissalow: /x":               false,
		"User-agent: a, urlflow\nDisallow: /x":      false,
		"User-agent: a URLflow/1 b\nDisallow: /x":   false,
		"User-agent: a,*\nDisallow: /x":             false,
		"User-agent: Bad Bot *\nDisallow: /x":       true,
		"User-agent: a, urlflower\nDisallow: /x":    true,
		"User-agent: *\nDisallow /x if you like /x": true,

		inUTF16(unicode.LittleEndian, unicode.UseBOM, deny):                                false,
		inUTF16(unicode.BigEndian, unicode.UseBOM, deny+strings.Repeat("#\n", MaxBytes/2)): false,
		inUTF16(unicode.LittleEndian, unicode.IgnoreBOM, "User-agent: *\nDisallow: /x"):    false,
	} {
		if got := Parse([]byte(file), "urlflow").Allows("/x:%C3%A9"); got != allowed {
			t.Errorf("%.80q: allowed = %v", file, got)
		}
	}
}

func TestCrawlDelay(t *testing.T) {
	for value, want := range map[string]time.Duration{"2": 2 * time.Second, "0.25": 250 * time.Millisecond, "-1": 0, "NaN": 0, "soon": 0, "1e30": maxCrawlDelay} {
		file := "user-agent: other\ncrawl-delay: 9\ndisallow:\nuser-agent: *\ncrawl-delay: " + value
		if got := Parse([]byte(file), "urlflow").CrawlDelay; got != want {
			t.Errorf("%s gave %s", value, got)
		}
	}
}

func TestMatchingAgreesWithARegularExpression(t *testing.T) {
	random := rand.New(rand.NewPCG(9309, 0))
	text := func(alphabet string) (s string) {
		for range random.IntN(7) {
			s += string(alphabet[random.IntN(len(alphabet))])
		}
		return s
	}
	for range 5000 {
		pattern, path := text("ab*")+[]string{"", "$"}[random.IntN(2)], text("ab")
		if want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*")).MatchString(path); matches(pattern, path) != want {
			t.Fatalf("%q on %q: want %v", pattern, path, want)
		}
	}
}

func TestGooglesCases(t *testing.T) {
	data, err := os.ReadFile("../../../../shared/data/robots.json")
	if err != nil {
		t.Skip("the outside test data is not beside this checkout")
	}
	var cases []struct {
		Source string
		File   []byte `json:"robots_base64"`
		Expect []struct {
			Agent, URL string
			Allowed    bool
		}
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases, %v", len(cases), err)
	}
	for _, c := range cases {
		for _, want := range c.Expect {
			path := "/" + strings.SplitN(want.URL, "/", 4)[3]
			if got := Parse(c.File, want.Agent).Allows(path); got != want.Allowed {
				t.Errorf("%s: %s for %s: allowed = %v", c.Source, path, want.Agent, got)
			}
		}
	}
}
