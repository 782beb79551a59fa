package http1

import (
	"bytes"
	"fmt"
	"net/http"
	"net/textproto"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const errNoStatusLine = MalformedError("it does not begin with a status line")

const protocol = "HTTP/"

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
	case err != nil && (len(line) < len(protocol) || hasProtocol(line)):
		return 0, false, err
	case !hasProtocol(line):
		return 0, false, errNoStatusLine
	}

	rest := bytes.TrimLeft(line[len(protocol):], "0123456789.")
	version := string(line[:len(line)-len(rest)])
	code := bytes.TrimLeft(rest, " \t")
	reason := bytes.TrimLeft(code, "0123456789")
	if len(code)-len(reason) != 3 || code[0] == '0' {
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
	header, values := make(http.Header, count), make([]string, count)
	for line := range strings.Lines(text) {
		written, value, found := strings.Cut(line, ":")
		name := textproto.TrimString(written)
		valid := found && httpguts.ValidHeaderFieldName(name)
		if c.last = c.last || !valid || len(name) != len(written); !valid {
			continue
		}
		name, value = textproto.CanonicalMIMEHeaderKey(name), strings.Trim(value, " \t\n")
		if !httpguts.ValidHeaderFieldValue(value) {
			c.last, value = true, withoutControls(name, value)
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

// readFieldLines reads up to an empty line. It returns one line for each field, with
// folded ones joined.
func (c *Conn) readFieldLines(left *allowance) (text string, count int, err error) {
	for c.scratch = c.scratch[:0]; ; {
		start := len(c.scratch)
		if c.scratch, err = c.appendLine(c.scratch, left); err != nil {
			return "", 0, err
		}
		switch line := c.scratch[start:]; {
		case len(line) == 0:
			return string(c.scratch), count, nil
		case count > 0 && (line[0] == ' ' || line[0] == '\t'):
			field := bytes.TrimRight(c.scratch[:start-1], " \t")
			c.scratch, c.last = append(append(field, ' '), bytes.Trim(line, " \t")...), true
		default:
			count++
		}
		c.scratch = append(c.scratch, '\n')
	}
}

// withoutControls keeps a value fit for results, archives and later requests.
func withoutControls(name, value string) string {
	var mended []byte
	for _, b := range []byte(value) {
		switch {
		case !isControl(rune(b)):
			mended = append(mended, b)
		case name == "Content-Length" || name == "Transfer-Encoding":
			mended = append(mended, '?') // framing is not guessed at
		case name == "Location" && b != '\r':
			mended = fmt.Appendf(mended, "%%%02X", b) // as in any URL
		default:
			mended = append(mended, ' ')
		}
	}
	return textproto.TrimString(string(mended))
}

func isControl(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }
