package replay

import (
	"fmt"
	"strconv"
	"strings"
)

// loose gives one spelling to the normalised URLs that differ only in how they are escaped,
// as those of two clients do. An escaped delimiter stays apart from a plain one.
func loose(url string) string {
	if !strings.Contains(url, "%") {
		return url
	}
	const delimiters = "%:/?#@!$&*+,;="
	spelling := make([]byte, 0, len(url))
	for i := 0; i < len(url); i++ {
		c, escaped := url[i], url[i] == '%'
		if escaped && i+2 < len(url) {
			if value, err := strconv.ParseUint(url[i+1:i+3], 16, 8); err == nil {
				c, i = byte(value), i+2
			}
		}
		if escaped && strings.IndexByte(delimiters, c) >= 0 {
			spelling = fmt.Appendf(spelling, "%%%02X", c)
		} else {
			spelling = append(spelling, c)
		}
	}
	return string(spelling)
}
