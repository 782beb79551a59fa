package http1

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

const (
	ok      = "HTTP/1.1 200 OK\r\n"
	five    = "Content-Length: 5\r\n\r\nhello"
	chunked = "Transfer-Encoding: chunked\r\n"
	chunks  = "\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n"
)

type stream struct {
	io.Reader
	io.Writer
}

// reading is all that can be seen of one exchange.
type reading struct {
	status   int
	header   http.Header
	body     string
	reusable bool
	err      error
}

func connTo(answers io.Reader) *Conn { return NewConn(stream{answers, io.Discard}) }

func read(c *Conn) reading {
	response, err := c.Get(Request{"a.test", "/", NewHeader(nil), false, new(Spare)})
	if err != nil {
		return reading{err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return reading{response.StatusCode, response.Header, string(body), c.Reusable(), err}
}

// readText also requires the same of an answer that comes byte by byte.
func readText(t *testing.T, answer string) reading {
	t.Helper()
	whole, dripping := read(connTo(strings.NewReader(answer))), read(connTo(iotest.OneByteReader(strings.NewReader(answer))))
	if !reflect.DeepEqual(whole, dripping) {
		t.Fatalf("%.300q\nat once:      %+.300v\nbyte by byte: %+.300v", answer, whole, dripping)
	}
	return whole
}

// Each of these two has the body "hello".

func soundAnswers() map[string]string {
	return map[string]string{
		"a length":            ok + five,
		"no reason":           "HTTP/1.1 200\r\n" + five,
		"lower case":          ok + "content-length:5  \r\n\r\nhello",
		"old but kept alive":  "HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\n" + five,
		"interim answers":     "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + ok + five,
		"bytes over ASCII":    ok + "X: K\xf6ln\r\n" + five,
		"a long line":         ok + "X: " + strings.Repeat("x", 2*BufferBytes) + "\r\n" + five,
		"chunks":              ok + chunked + chunks,
		"chunks in upper":     ok + "TRANSFER-ENCODING: Chunked\r\n" + chunks,
		"chunks with extras":  ok + chunked + "\r\n005;a=\"b\"\r\nhello\r\n0;c\r\nX: y\r\nZ:\r\n\r\n",
		"a second Connection": ok + "Connection: keep-alive\r\nConnection: upgrade\r\n" + five,
	}
}

func lastAnswers() map[string]string {
	return map[string]string{
		"closes":                     ok + "Connection: upgrade, Close\r\n" + five,
		"old":                        "HTTP/1.0 200 OK\r\n" + five,
		"no length":                  ok + "\r\nhello",
		"length in a list":           ok + "Content-Length: 5, 5,5\r\n\r\nhello",
		"length twice":               ok + "Content-Length: 5\r\n" + five,
		"space before the colon":     ok + "Content-Length : 5\r\n\r\nhello and more",
		"folded length":              ok + "Content-Length:\r\n 5\r\n\r\nhello",
		"indented first line":        ok + " " + five,
		"chunked twice":              ok + chunked + chunked + chunks,
		"chunked twice in a list":    ok + "Transfer-Encoding: chunked, CHUNKED\r\n" + chunks,
		"chunks and a length":        ok + "Content-Length: 2\r\n" + chunked + chunks,
		"identity":                   ok + "Transfer-Encoding: identity\r\n\r\nhello",
		"identity and a length":      ok + "Transfer-Encoding: Identity\r\n" + five + " and more",
		"identity and chunks":        ok + "Transfer-Encoding: identity, chunked\r\n" + chunks,
		"binary":                     ok + "Transfer-Encoding: binary\r\n" + five,
		"old with chunks":            "HTTP/1.0 200 OK\r\nConnection: keep-alive\r\n" + chunked + chunks,
		"old, and no chunks at all":  "HTTP/1.0 200 OK\r\n" + chunked + "\r\nhello",
		"odd name":                   ok + "X-A/B: c\r\n" + five,
		"name with spaces":           ok + "X Powered By: php\r\n" + five,
		"name over ASCII":            ok + "K\xf6ln: c\r\n" + five,
		"no name":                    ok + ": c\r\n" + five,
		"no colon":                   ok + "HTTP/1.1 200 OK\r\n" + five,
		"control bytes":              ok + "X: a\x01\x00\x7f\rb\r\n" + five,
		"odd line in an interim one": "HTTP/1.1 100 Continue\r\nX/Y: z\r\n\r\n" + ok + five,
		"a lone carriage return":     ok + "X: a\r" + chunked + chunks,
		"spaces around a size":       ok + chunked + "\r\n 5 \r\nhello\r\n0\r\n\r\n",
		"an odd trailer":             ok + chunked + "\r\n5\r\nhello\r\n0\r\nA/B: c\r\n\r\n",
		"length in an interim one":   "HTTP/1.1 100 Continue\r\nContent-Length: 9\r\n\r\n" + ok + five,
		"line feeds":                 "HTTP/1.1 200 OK\nContent-Length: 5\n\nhello",
		"doubled carriage returns":   "HTTP/1.1 200 OK\r\r\nContent-Length: 5\r\r\n\r\r\nhello",
		"line feeds in chunks":       ok + chunked + "\r\n5\nhello\n0\n\n",
		"ends after the last chunk":  ok + chunked + "\r\n5\r\nhello\r\n0\r\n",
		"empty lines first":          "\r\n\r\n" + ok + five,
		"byte-order mark first":      "\ufeff" + ok + five,
		"protocol in lower case":     "http/1.1 200 OK\r\n" + five,
		"another version":            "HTTP/2 200\r\n" + five,
		"spaces in the status line":  "HTTP/1.1  200\tOK\r\n" + five,
		"no space before the reason": "HTTP/1.1 200OK\r\n" + five,
	}
}

type refusal struct {
	answer string
	err    error
}

func refusals() map[string]refusal {
	return map[string]refusal{
		"nothing":                     {"", io.ErrUnexpectedEOF},
		"cut in the status line":      {"HTTP/1.1 2", io.ErrUnexpectedEOF},
		"cut in the header":           {ok + "Content-Length: 5\r\n", io.ErrUnexpectedEOF},
		"only an interim answer":      {"HTTP/1.1 100 Continue\r\n\r\n", io.ErrUnexpectedEOF},
		"cut in the body":             {ok + "Content-Length: 6\r\n\r\nhello", io.ErrUnexpectedEOF},
		"cut in a chunk":              {ok + chunked + "\r\n6\r\nhello", io.ErrUnexpectedEOF},
		"no last chunk":               {ok + chunked + "\r\n5\r\nhello\r\n", io.ErrUnexpectedEOF},
		"cut in a size":               {ok + chunked + "\r\n5\r\nhello\r\n0", io.ErrUnexpectedEOF},
		"a page without a head":       {"<html>hello</html>", errNoStatusLine},
		"another protocol":            {"SSH-2.0-x\r\n", errNoStatusLine},
		"no status":                   {"HTTP/1.1 OK\r\n" + five, errNoStatusLine},
		"a long status":               {"HTTP/1.1 2000 OK\r\n" + five, errNoStatusLine},
		"lengths on one line":         {ok + "Content-Length: 5, 6\r\n\r\nhello!", errLengthsDiffer},
		"lengths on two lines":        {ok + "Content-Length: 6\r\n" + five, errLengthsDiffer},
		"one of them spaced":          {ok + "Content-Length : 6\r\n" + five, errLengthsDiffer},
		"lengths beside chunks":       {ok + "Content-Length: 5, 6\r\n" + chunked + chunks, errLengthsDiffer},
		"a thousand and one":          {ok + "Content-Length: 1,001\r\n\r\nhello", errLengthsDiffer},
		"a negative length":           {ok + "Content-Length: -1\r\n\r\nhello", errBadLength},
		"a signed length":             {ok + "Content-Length: +5\r\n\r\nhello", errBadLength},
		"an empty length":             {ok + "Content-Length:\r\n\r\nhello", errBadLength},
		"a huge length":               {ok + "Content-Length: 9223372036854775808\r\n\r\nhello", errBadLength},
		"a control byte in length":    {ok + "Content-Length: 5\x00\r\n\r\nhello", errBadLength},
		"a transfer coding":           {ok + "Transfer-Encoding: gzip, chunked\r\n" + chunks, errTransferCoding},
		"a control byte in chunked":   {ok + "Transfer-Encoding: \x0bchunked\r\n" + chunks, errTransferCoding},
		"really chunked twice":        {ok + chunked + chunked + "\r\nf\r\n5\r\nhello\r\n0\r\n\r\n\r\n0\r\n\r\n", errChunkedTwice},
		"chunked twice, and cut":      {ok + chunked + chunked + "\r\n1\r\n5\r\n4\r\n\r\nhe\r\n0\r\n\r\n", errChunkedTwice},
		"a field in the reason":       {"HTTP/1.1 200 OK\r" + chunked + chunks, errNoStatusLine},
		"a line that is nearly empty": {ok + "\r\r\n" + five, errHeadsEnd},
		"no chunks after all":         {ok + chunked + "\r\nhello\r\n", errBadChunk},
		"a chunk that is longer":      {ok + chunked + "\r\n4\r\nhello\r\n0\r\n\r\n", errBadChunk},
		"a huge chunk":                {ok + chunked + "\r\n8000000000000000\r\n", errBadChunk},
		"data behind an empty one":    {ok + chunked + "\r\n2\r\nhe\r\n0\r\n3\r\nllo\r\n0\r\n\r\n", errBadChunk},
	}
}

func TestAnswersThatAreRead(t *testing.T) {
	for reusable, answers := range map[bool]map[string]string{true: soundAnswers(), false: lastAnswers()} {
		for name, answer := range answers {
			if got := readText(t, answer); got.err != nil || got.status != 200 || got.body != "hello" || got.reusable != reusable {
				t.Errorf("%s: got %+.200v, want hello and reusable %t", name, got, reusable)
			}
		}
	}
}

func TestAnswersThatAreRefused(t *testing.T) {
	for name, want := range refusals() {
		if got := readText(t, want.answer); !errors.Is(got.err, want.err) || got.reusable {
			t.Errorf("%s: got %+v, want %q", name, got, want.err)
		}
	}
}

func TestMendedHeader(t *testing.T) {
	got := readText(t, "HTTP/1.1 302 Found\r\nlocation : /a\x01b\r\nX: one \r\n\t two\r\nx: \x1b[0m\r\nA/B: c\r\n d\r\nSet-Cookie: a=\x01\r\nContent-Length: 0, 0\r\n\r\n")
	want := http.Header{"Location": {"/a%01b"}, "X": {"one two", "[0m"}, "Set-Cookie": {""}, "Content-Length": {"0"}}
	if !reflect.DeepEqual(got.header, want) {
		t.Errorf("got %q, want %q", got.header, want)
	}
}

func TestStatusesWithoutABody(t *testing.T) {
	for answer, reusable := range map[string]bool{
		"HTTP/1.1 204 No Content\r\n\r\n":                  true,
		"HTTP/1.1 304 Not Modified\r\n\r\n":                true,
		"HTTP/1.1 204 No Content\r\n" + five:               false,
		"HTTP/1.1 304 Not Modified\r\n" + chunked + chunks: false,
		"HTTP/1.1 101 Switching Protocols\r\n\r\nhello":    false,
	} {
		if got := readText(t, answer); got.err != nil || got.body != "" || got.reusable != reusable {
			t.Errorf("%q: got %+v, want no body and reusable %t", answer, got, reusable)
		}
	}
}

// forever repeats a text, and counts what was taken.
type forever struct {
	text  string
	taken int
}

func (f *forever) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = f.text[(f.taken+i)%len(f.text)]
	}
	f.taken += len(p)
	return len(p), nil
}

func TestNothingButABodyIsEndless(t *testing.T) {
	for _, c := range []struct {
		start, filler string
		want          error
	}{
		{"", "\r\n", errTooManyLines},
		{"", "HTTP/1.1 102 Processing\r\n\r\n", errTooManyLines},
		{"HTTP/1.1 200 ", "O", errHeadTooLong},
		{ok, "X: y\r\n", errTooManyLines},
		{ok + strings.Repeat("X: y\r", 5000) + "Z: z\r\n", "\r\n", errTooManyLines},
		{ok + "X: y\r\n", " z\r\n", errTooManyLines},
		{ok, "X: " + strings.Repeat("y", 1000) + "\r\n", errHeadTooLong},
		{ok + chunked + "\r\n1;", "x", errBadChunk},
		{ok + chunked + "\r\n0\r\n", "X: y\r\n", errTooManyLines},
		{ok + chunked + "\r\n0\r\nX: ", "y", errHeadTooLong},
	} {
		filler := &forever{text: c.filler}
		got := read(connTo(io.MultiReader(strings.NewReader(c.start), filler)))
		if !errors.Is(got.err, c.want) || filler.taken > MaxHeadBytes+2*BufferBytes {
			t.Errorf("%q and then %.20q: got %v after %d bytes, want %v", c.start, c.filler, got.err, filler.taken, c.want)
		}
	}
}

// inTurn gives each text to a read of its own.
func inTurn(texts ...string) io.Reader {
	var readers []io.Reader
	for _, text := range texts {
		readers = append(readers, strings.NewReader(text))
	}
	return io.MultiReader(readers...)
}

func TestBytesThatWereNotAskedFor(t *testing.T) {
	const other = ok + "Content-Length: 5\r\n\r\nother"

	c := connTo(inTurn(ok + five + other))
	if got := read(c); got.body != "hello" || !c.Overran() || !errors.Is(c.Peek(), ErrUnasked) {
		t.Errorf("behind the first answer: got %+v, and they went unnoticed", got)
	}

	for next, want := range map[string]error{other: ErrUnasked, "\r\n": ErrUnasked, "HTTP/1.0 408 Timeout\r\n\r\n": io.EOF, "": io.EOF} {
		c = connTo(inTurn(ok+five, next))
		if read(c); c.Overran() || !errors.Is(c.Peek(), want) {
			t.Errorf("%q on an idle connection: got %v, want %v", next, c.Peek(), want)
		}
	}

	for _, late := range []string{other, "the rest of a body\r\n"} {
		c = connTo(inTurn(ok+five, late+ok+five))
		if read(c); !errors.Is(read(c).err, ErrUnasked) {
			t.Errorf("%q ahead of the second answer went unnoticed", late)
		}
	}
}

func TestABodyThatIsNotReadToItsEndAllowsNoReuse(t *testing.T) {
	for _, answer := range []string{ok + five, ok + chunked + chunks} {
		c := connTo(strings.NewReader(answer))
		response, err := c.Get(Request{"a.test", "/", NewHeader(nil), false, new(Spare)})
		if err != nil {
			t.Fatal(err)
		}
		_, err = response.Body.Read(make([]byte, 4))
		if err = errors.Join(err, response.Body.Close()); err != nil || c.Reusable() {
			t.Errorf("%q: got %v and reusable %t", answer, err, c.Reusable())
		}
	}
}

func TestRequestIsThatOfNetHTTP(t *testing.T) {
	for _, header := range []http.Header{
		{"User-Agent": {"urlflow"}, "Accept": {"*/*"}, "X-Many": {" a ", "", "K\xf6ln"}, "Cookie": {`a={"b":1}`}},
		{"User-Agent": {""}, "Host": {"köln.test"}, "Content-Length": {"5"}, "Transfer-Encoding": {"chunked"}, "Trailer": {"X"}},
	} {
		theirs, err := http.NewRequest(http.MethodGet, "http://a.test:81/a?b", nil)
		if err != nil {
			t.Fatal(err)
		}
		theirs.Header, theirs.Host = header, header.Get("Host")
		var want bytes.Buffer
		got, err := Request{"a.test:81", "/a?b", NewHeader(header), false, new(Spare)}.append(nil)
		if err = errors.Join(err, theirs.Write(&want)); err != nil || string(got) != want.String() {
			t.Errorf("got %q (%v), want %q", got, err, &want)
		}
	}
}

func TestNoTextOfARequestBecomesALineOfItsOwn(t *testing.T) {
	for _, request := range []Request{
		{"a\r\nX: y", "/", NewHeader(nil), false, new(Spare)},
		{"a", "/ HTTP/1.1\r\nX: y", NewHeader(nil), false, new(Spare)},
		{"a", "/", NewHeader(http.Header{"Host": {"b\r\nX: y"}}), false, new(Spare)},
		{"a", "/", NewHeader(http.Header{"A": {"b\r\nX: y"}}), false, new(Spare)},
		{"a", "/", NewHeader(http.Header{"X: y\r\nA": {"b"}}), false, new(Spare)},
	} {
		var sent bytes.Buffer
		//nolint:bodyclose // there is none
		if _, err := NewConn(stream{strings.NewReader(ok + five), &sent}).Get(request); !errors.Is(err, errBadRequest) || sent.Len() > 0 {
			t.Errorf("%+v: got %v, and %q was sent", request, err, &sent)
		}
	}
}
