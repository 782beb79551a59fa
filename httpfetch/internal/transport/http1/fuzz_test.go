package http1

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"
)

// readWithNetHTTP also returns how many bytes the answer has.
func readWithNetHTTP(answer string) (reading, int) {
	source := strings.NewReader(answer)
	for in := bufio.NewReaderSize(source, MaxHeadBytes); ; {
		response, err := http.ReadResponse(in, nil)
		if err != nil {
			return reading{err: err}, 0
		}
		body, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if response.StatusCode/100 != 1 || response.StatusCode == http.StatusSwitchingProtocols {
			return reading{response.StatusCode, response.Header, string(body), !response.Close, err}, len(answer) - source.Len() - in.Buffered()
		}
	}
}

// checkAnswer holds for any bytes.
func checkAnswer(t *testing.T, answer string) {
	got := readText(t, answer)
	for name, values := range got.header {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(strings.Join(values, "")) {
			t.Fatalf("%q gives the header %q: %q", answer, name, values)
		}
	}
	if len(got.body) > len(answer) || got.reusable && got.err != nil {
		t.Fatalf("%q gives %+v", answer, got)
	}
	if !got.reusable {
		return
	}

	// Nothing was mended, so net/http must see the same answer, and the same end of it.
	want, length := readWithNetHTTP(answer)
	if want.err != nil || got.status != want.status || got.body != want.body {
		t.Fatalf("%q gives %+v, and with net/http %+v", answer, got, want)
	}
	c := connTo(inTurn(answer[:length], ok+five))
	if read(c); read(c).body != "hello" {
		t.Fatalf("%q does not end after %d bytes", answer, length)
	}
	// No part of it passes for the whole, but for one that lacks only its trailer.
	if part := read(connTo(strings.NewReader(answer[:length*2/3]))); part.err == nil && part.body != got.body {
		t.Fatalf("a part of %q gives %+v", answer, part)
	}
}

func corpus() (answers []string) {
	for _, group := range []map[string]string{soundAnswers(), lastAnswers()} {
		for _, answer := range group {
			answers = append(answers, answer)
		}
	}
	for _, r := range refusals() {
		answers = append(answers, r.answer)
	}
	slices.Sort(answers)
	// A long one would keep the fuzzer busy with shortening what it finds.
	return slices.DeleteFunc(answers, func(answer string) bool { return len(answer) > 200 })
}

func FuzzAnswer(f *testing.F) {
	for _, answer := range corpus() {
		f.Add(answer)
	}
	f.Fuzz(checkAnswer)
}

// TestSplicedAnswers is a fuzzer's first minutes, repeatable and quick.
func TestSplicedAnswers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	answers := corpus()
	for range 5000 {
		a, b := answers[random.IntN(len(answers))], answers[random.IntN(len(answers))]
		at, from := random.IntN(len(a)+1), random.IntN(len(b)+1)
		checkAnswer(t, a[:at]+b[from:min(from+random.IntN(30), len(b))]+a[min(at+random.IntN(3), len(a)):])
	}
}

// wellFormed makes an answer that keeps to RFC 9112.
func wellFormed(random *rand.Rand) string {
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	text := func(alphabet string, most int) string {
		b := make([]byte, random.IntN(most+1))
		for i := range b {
			b[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(b)
	}
	fields := func() (lines string) {
		for range random.IntN(5) {
			lines += pick("x", "X", "X-") + text("aaB-_9!~", 3) + pick(":", ": ") + text("ab \t,:;\"\xe9", 30) + "\r\n"
		}
		return lines
	}
	head := pick("", "", "HTTP/1.1 103 Early Hints\r\n"+fields()+"\r\n")
	version, body := pick("1.1", "1.1", "1.0"), text("a0\r\n\x00\xffHTP/", []int{0, 40, 3 * BufferBytes}[random.IntN(3)])
	head += "HTTP/" + version + " " + pick("200 OK", "206 ", "302 Moved elsewhere", "404 Not Found", "599 \xe9") + "\r\n" +
		fields() + pick("", "Connection: keep-alive\r\n", "connection: close\r\n")

	switch framing := random.IntN(3); {
	case framing == 0:
		return head + "\r\n" + body
	case framing == 1 || version == "1.0":
		return fmt.Sprintf("%s%s: %d\r\n%s\r\n%s", head, pick("Content-Length", "content-length"), len(body), fields(), body)
	}
	answer := []byte(head + chunked + fields() + "\r\n")
	for body != "" {
		size := 1 + random.IntN(len(body))
		answer = fmt.Appendf(answer, pick("%x", "%X", "%08x")+"%s\r\n%s\r\n", size, pick("", ";a", ";a=b"), body[:size])
		body = body[size:]
	}
	return string(answer) + "0\r\n" + fields() + "\r\n"
}

func TestWellFormedAnswersAreReadAsByNetHTTP(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		answer := wellFormed(random)
		got := readText(t, answer)
		want, _ := readWithNetHTTP(answer)
		got.header.Del("Connection") // net/http takes out a "close"
		want.header.Del("Connection")
		if got.err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%.400q\ngives     %+.400v\nnet/http: %+.400v", answer, got, want)
		}
	}
}
