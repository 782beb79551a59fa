// Package robots reads, matches and keeps robots.txt files as RFC 9309 says.
package robots

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urlflow/urlflow/core/hostpolicy"
)

// MaxBytes is how much of a file is read (section 2.5).
const MaxBytes = 500 << 10

// maxCrawlDelay keeps a delay from overflowing.
const maxCrawlDelay = 100 * 365 * 24 * time.Hour

// Rules are what a file says to one agent. The zero Rules allow everything.
type Rules struct {
	// rules are in order of precedence.
	rules []rule
	// CrawlDelay is the least time between requests. It is not in the RFC.
	CrawlDelay time.Duration
}

type rule struct {
	pattern string
	allow   bool
}

// Parse returns the rules for the product token that userAgent begins with. Of a
// file over [MaxBytes], it reads the whole lines within that.
func Parse(file []byte, userAgent string) Rules {
	p := parser{agent: hostpolicy.ProductToken(userAgent)}
	for line := range lines(file) {
		p.record(splitRecord(line))
	}
	rules := p.forAnyone
	if p.named {
		rules = p.forUs
	}
	// Section 2.2.2: the longest match wins, and "allow" wins a tie.
	slices.SortFunc(rules.rules, func(a, b rule) int {
		return cmp.Or(cmp.Compare(len(b.pattern), len(a.pattern)), cmp.Compare(b.rank(), a.rank()))
	})
	return rules
}

func (r rule) rank() int {
	if r.allow {
		return 1
	}
	return 0
}

// parser merges the groups that name the agent, and apart from them those for "*".
type parser struct {
	agent            string
	forUs, forAnyone Rules
	named            bool

	// The current group is for us, for anyone, for both or for neither.
	ours, anyones bool
	// hasRules means that the next user-agent line begins another group.
	hasRules bool
}

func (p *parser) record(key, value string) {
	switch key {
	case "user-agent":
		if p.hasRules {
			p.ours, p.anyones, p.hasRules = false, false, false
		}
		// Section 2.2.1 has one name a line, but people write lists.
		for item := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == ';' }) {
			for i, name := range strings.Fields(item) {
				p.anyones = p.anyones || i == 0 && name == "*" // "Bad Bot *" is not for anyone
				p.ours = p.ours || p.agent != "" && hostpolicy.ProductToken(name) == p.agent
			}
		}
		p.named = p.named || p.ours
	case "allow", "disallow":
		p.hasRules = true
		if value != "" {
			p.apply(func(r *Rules) { r.rules = append(r.rules, rule{normalisePattern(value), key == "allow"}) })
		}
	case "crawl-delay":
		// Section 2.2.4: a record that the RFC does not define ends no group.
		if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 && !math.IsInf(seconds, 0) {
			delay := time.Duration(min(seconds, maxCrawlDelay.Seconds()) * float64(time.Second))
			p.apply(func(r *Rules) { r.CrawlDelay = cmp.Or(r.CrawlDelay, delay) })
		}
	}
}

func (p *parser) apply(change func(*Rules)) {
	if p.ours {
		change(&p.forUs)
	}
	if p.anyones {
		change(&p.forAnyone)
	}
}

// Bytes estimates the memory that the rules take.
func (r Rules) Bytes() int {
	const ruleBytes = 32
	total := 0
	for _, rule := range r.rules {
		total += ruleBytes + len(rule.pattern)
	}
	return total
}
