package harness

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/nlnwa/gowarc/v3"
)

// Record is a WARC record other than a warcinfo.
type Record struct {
	// Path and Offset are as in a result.
	Path         string
	Offset       int64
	Type, Target string
	Fields       http.Header
	// Status and Header are those of an HTTP head in the block. Header also has the fields of a metadata record.
	Status int
	Header http.Header
	Body   string
}

// Hop is empty unless the record is of a redirect.
func (r Record) Hop() string { return r.Fields.Get("Urlflow-Hop") }

// holdsBody reports whether the record is that of an ok result.
func (r Record) holdsBody() bool {
	return r.Type == "resource" || r.Type == "response" && r.Status/100 == 2
}

// Records returns those of all WARC shards in order. They have passed gowarc's strict validation.
func (o Output) Records() (records []Record) {
	o.tb.Helper()
	shards, _ := filepath.Glob(filepath.Join(o.Dir, "warc", "*"))
	for _, shard := range shards {
		found, err := readRecords(shard)
		o.must(err)
		records = append(records, found...)
	}
	return records
}

// Stories tells in a few words what the WARC shards hold of each download, such as "302 200",
// "304 revisit" or "301 404 http_error". They are listed under the first URL in each.
func (o Output) Stories() map[string][]string {
	o.tb.Helper()
	stories := map[string][]string{}
	var story []Record
	for _, r := range o.Records() {
		if r.Type == "request" {
			continue
		}
		if len(story) > 0 && r.Path != story[0].Path || r.Hop() != "" && r.Hop() != strconv.Itoa(len(story)+1) {
			o.tb.Fatalf("in %s: %+v does not follow %+v", o.Dir, r, story)
		}
		if story = append(story, r); r.holdsBody() || r.Type != "response" {
			stories[story[0].Target], story = append(stories[story[0].Target], tell(story)), nil
		}
	}
	if story != nil {
		o.tb.Fatalf("in %s: no record ends %+v", o.Dir, story)
	}
	return stories
}

func tell(story []Record) string {
	var words []string
	for _, r := range story {
		if r.Status != 0 {
			words = append(words, strconv.Itoa(r.Status))
		}
		switch r.Type {
		case "metadata":
			words = append(words, r.Header.Get("urlflow-outcome"))
		case "resource", "revisit":
			words = append(words, r.Type)
		}
	}
	return strings.Join(words, " ")
}

// checkEndings requires a revisit record for each result that is not modified and no other, and
// a metadata record for each failure. Rows that were fetched again leave more of those.
func (o Output) checkEndings() {
	o.tb.Helper()
	type failure struct{ outcome, status, finalURL string }
	revisits, failures := map[place]Record{}, map[failure]int{}
	for _, r := range o.Records() {
		switch r.Type {
		case "revisit":
			revisits[place{r.Path, r.Offset}] = r
		case "metadata":
			failures[failure{r.Header.Get("urlflow-outcome"), cmp.Or(r.Header.Get("urlflow-status"), "0"), r.Header.Get("urlflow-final-url")}]++
		}
	}
	for _, result := range o.Results() {
		switch at := (place{result.Path, result.Offset}); result.Outcome {
		case "ok", "invalid_url":
		case "not_modified":
			fields := revisits[at].Fields
			if fields.Get("WARC-Payload-Digest") != "sha256:"+result.SHA256 || fields.Get("Urlflow-Payload-Length") != fmt.Sprint(result.Size) {
				o.tb.Fatalf("in %s: %+v names the revisit %v", o.Dir, result, fields)
			}
			delete(revisits, at)
		default:
			f := failure{result.Outcome, strconv.Itoa(result.Status), result.FinalURL}
			if failures[f]--; failures[f] < 0 || at != (place{}) {
				o.tb.Fatalf("in %s: %+v has a path, or no metadata record", o.Dir, result)
			}
		}
	}
	for at := range revisits {
		o.tb.Fatalf("in %s: the revisit at %v belongs to no result", o.Dir, at)
	}
}

func readWARC(path string, found func(int64, []byte)) error {
	records, err := readRecords(path)
	for _, r := range records {
		if !r.holdsBody() {
			continue
		}
		if coding := r.Header.Get("Content-Encoding"); coding != "" {
			return fmt.Errorf("the body of %s is said to be coded as %s", r.Target, coding)
		}
		found(r.Offset, []byte(r.Body))
	}
	return err
}

var gowarcInUse sync.Mutex //nolint:gochecknoglobals // gowarc writes a global for each reader, without a lock

// readRecords requires each HTTP answer to be followed by its request.
func readRecords(path string) (records []Record, err error) {
	gowarcInUse.Lock()
	defer gowarcInUse.Unlock()
	reader, err := gowarc.NewWarcFileReader(path, 0, gowarc.WithStrictValidation())
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var answer Record // until its request comes
	for read, err := range reader.Records() {
		if err := errors.Join(append(read.Validation, err)...); err != nil {
			return nil, err
		}
		r, err := newRecord(read.WarcRecord)
		if err := errors.Join(err, read.Close()); err != nil {
			return nil, fmt.Errorf("the %s record of %s: %w", r.Type, r.Target, err)
		}
		if (r.Type == "request") != (answer.Status != 0) || r.Type == "request" &&
			(r.Fields.Get("WARC-Concurrent-To") != answer.Fields.Get("WARC-Record-ID") || r.Target != answer.Target || r.Hop() != answer.Hop()) {
			return nil, fmt.Errorf("%+v and %+v do not pair up", answer, r)
		}
		r.Path, r.Offset = "warc/"+filepath.Base(path), read.Offset
		if answer = r; r.Type != "warcinfo" {
			records = append(records, r)
		}
	}
	if answer.Status != 0 {
		return nil, fmt.Errorf("%+v has no request", answer)
	}
	return records, nil
}

// newRecord reads a block as a client would, so its headers must agree with its bytes.
func newRecord(from gowarc.WarcRecord) (r Record, err error) {
	r.Fields = http.Header{}
	for line := range strings.Lines(from.WarcHeader().String()) {
		name, value, _ := strings.Cut(line, ":")
		r.Fields.Add(name, strings.TrimSpace(value))
	}
	r.Type, r.Target = r.Fields.Get("WARC-Type"), r.Fields.Get("WARC-Target-URI")
	raw, err := from.Block().RawBytes()
	if err != nil {
		return r, err
	}
	block, err := io.ReadAll(raw)
	if err != nil || len(block) == 0 {
		return r, err
	}
	input := bufio.NewReader(bytes.NewReader(block))
	switch r.Type {
	case "request":
		_, fields, _ := bytes.Cut(block, []byte("\r\n"))
		r.Header, err = readFields(fields)
	case "metadata":
		r.Header, err = readFields(append(block, "\r\n"...))
	case "response", "revisit":
		err = r.readAnswer(input)
	default:
		r.Body = string(block)
	}
	return r, err
}

func readFields(text []byte) (http.Header, error) {
	fields, err := textproto.NewReader(bufio.NewReader(bytes.NewReader(text))).ReadMIMEHeader()
	return http.Header(fields), err
}

func (r *Record) readAnswer(input *bufio.Reader) error {
	var asked *http.Request
	if r.Type == "revisit" {
		asked = &http.Request{Method: http.MethodHead} // so that no body is expected
	}
	answer, err := http.ReadResponse(input, asked)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	if _, more := input.Peek(1); more == nil {
		return errors.New("the head does not describe the body")
	}
	r.Status, r.Header, r.Body = answer.StatusCode, answer.Header, string(body)
	return err
}
