package http1

import (
	"bytes"
	"fmt"
	"net/http"
	"net/textproto"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const (
	errNoStatusLine = MalformedError("it does not begin with a status line")
	errHeadsEnd     = MalformedError("the end of its head is in doubt")
)

const (
	protocol = "HTTP/"
	// del is the one control character above the space.
	del = 0x7f
)

// head is an answer's status line and header.
type head struct {
	status int
	// old is set for HTTP/1.0.
	old    bool
	header http.Header
}

func (c *Conn) readFinalHead() (h head, err error) {
	for left := headAllowance(); ; {
		if h.status, h.old, err = c.readStatusLine(&left); err != nil {
			return h, err
		}
		if h.header, err = c.readHeader(&left); err != nil || h.status >= http.StatusOK || h.status == http.StatusSwitchingProtocols {
			return h, err
		}
		// An interim answer has no body, whatever it says.
		c.last = c.last || h.header["Content-Length"] != nil || h.header["Transfer-Encoding"] != nil
	}
}

func (c *Conn) readStatusLine(left *allowance) (status int, old bool, err error) {
	// A script may have printed this before its head, and a server after its last body.
	const padding = " \t\r\x00\ufeff"
	var line []byte
	for len(line) == 0 && err == nil {
		c.scratch, err = c.appendLine(c.scratch[:0], left)
		line = bytes.TrimLeft(c.scratch, padding)
		c.last = c.last || len(line) == 0 || len(line) != len(c.scratch)
	}
	switch {
	case err == nil && string(line) == "HTTP/1.1 200 OK":
		return http.StatusOK, false, nil
	case err != nil && (len(line) < len(protocol) || hasProtocol(line)):
		return 0, false, err
	case !hasProtocol(line):
		return 0, false, errNoStatusLine
	}

	rest := bytes.TrimLeft(line[len(protocol):], "0123456789.")
	version := string(line[:len(line)-len(rest)])
	code := bytes.TrimLeft(rest, " \t")
	reason := bytes.TrimLeft(code, "0123456789")
	if len(code)-len(reason) != 3 || code[0] == '0' || bytes.IndexByte(reason, '\r') >= 0 {
		return 0, false, errNoStatusLine
	}
	usual := (version == "HTTP/1.1" || version == "HTTP/1.0") && len(rest) == len(code)+1 && rest[0] == ' ' && (len(reason) == 0 || reason[0] == ' ')
	c.last = c.last || !usual
	return int(code[0]-'0')*100 + int(code[1]-'0')*10 + int(code[2]-'0'), version[len(protocol):] == "1.0", nil
}

func hasProtocol(line []byte) bool {
	return len(line) >= len(protocol) && bytes.EqualFold(line[:len(protocol)], []byte(protocol))
}

// readHeader leaves out the lines that have no valid name.
func (c *Conn) readHeader(left *allowance) (http.Header, error) {
	text, count, err := c.readFieldLines(left)
	if err != nil {
		return nil, err
	}
	// Names and values are parts of one string, and most lists of values of one slice.
	header, values := c.spare.newHeader(count)
	for text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		name, value, usual := usualField(line)
		if !usual {
			if name, value = c.unusualField(line); name == "" {
				continue
			}
		}
		if earlier, repeated := header[name]; repeated {
			header[name] = append(earlier, value)
		} else {
			values[0] = value
			header[name], values = values[:1:1], values[1:]
		}
	}
	return header, nil
}

// usualField reads a line in one pass, if it is spelt as nearly all are.
func usualField(line string) (name, value string, ok bool) {
	colon, canonical := 0, true
	for initial := true; colon < len(line); colon++ {
		b := line[colon]
		if upper := b-'A' < 26; upper || b-'a' < 26 {
			canonical = canonical && upper == initial
		} else if b != '-' {
			break
		}
		initial = b == '-'
	}
	if colon == 0 || !strings.HasPrefix(line[colon:], ": ") {
		return "", "", false
	}
	value = line[colon+len(": "):]
	for i := range len(value) {
		if value[i] < ' ' || value[i] == del {
			return "", "", false
		}
	}
	if name = line[:colon]; !canonical {
		name = textproto.CanonicalMIMEHeaderKey(name)
	}
	return name, value, value != "" && value[0] != ' ' && value[len(value)-1] != ' '
}

// unusualField reads any line. The name is empty if there is no valid one.
func (c *Conn) unusualField(line string) (name, value string) {
	written, value, found := strings.Cut(line, ":")
	name = textproto.TrimString(written)
	if !found || !httpguts.ValidHeaderFieldName(name) {
		c.last = true
		return "", ""
	}
	c.last = c.last || name != written
	name, value = textproto.CanonicalMIMEHeaderKey(name), strings.Trim(value, " \t")
	if !httpguts.ValidHeaderFieldValue(value) {
		c.last, value = true, withoutControls(name, value)
	}
	return name, value
}

// readFieldLines reads up to an empty line. It returns one line for each field, with
// folded ones joined.
func (c *Conn) readFieldLines(left *allowance) (text string, count int, err error) {
	usualReturns := max(c.returns, 1) // those of the status line
	for c.scratch = c.scratch[:0]; ; {
		start := len(c.scratch)
		if c.scratch, err = c.appendLine(c.scratch, left); err != nil {
			return "", 0, err
		}
		switch line := c.scratch[start:]; {
		case len(line) == 0 && c.returns > usualReturns:
			return "", 0, errHeadsEnd
		case len(line) == 0:
			return c.splitAtReturns(count, left)
		case count > 0 && (line[0] == ' ' || line[0] == '\t'):
			field := bytes.TrimRight(c.scratch[:start-1], " \t")
			c.scratch, c.last = append(append(field, ' '), bytes.Trim(line, " \t")...), true
		default:
			count++
		}
		c.scratch = append(c.scratch, '\n')
	}
}

// splitAtReturns ends a line at a lone carriage return too, as browsers do. The field behind
// one may say how the body is to be read.
func (c *Conn) splitAtReturns(count int, left *allowance) (string, int, error) {
	returns := bytes.Count(c.scratch, []byte("\r"))
	if left.lines -= returns; left.lines < 0 {
		return "", 0, errTooManyLines
	}
	if returns == 0 {
		return string(c.scratch), count, nil
	}
	c.last = true
	return strings.ReplaceAll(string(c.scratch), "\r", "\n"), count + returns, nil
}

// withoutControls keeps a value fit for results, archives and later requests.
func withoutControls(name, value string) string {
	if name == "Set-Cookie" {
		return "" // it could not go back as it came
	}
	var mended []byte
	for _, b := range []byte(value) {
		switch {
		case b >= ' ' && b != del || b == '\t':
			mended = append(mended, b)
		case name == "Content-Length" || name == "Transfer-Encoding":
			mended = append(mended, '?') // framing is not guessed at
		case name == "Location":
			mended = fmt.Appendf(mended, "%%%02X", b) // as in any URL
		default:
			mended = append(mended, ' ')
		}
	}
	return textproto.TrimString(string(mended))
}
