package filetype

import (
	"bytes"
	xmltext "encoding/xml"
	"io"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

// detect is the library's verdict, mended where the web's pages mislead it.
func detect(start []byte) *mimetype.MIME {
	found := mimetype.Detect(start)
	if found.Parent() == nil {
		// One control character makes a page binary to it, and so do the pixels of a PPM.
		if end := slices.IndexFunc(start, isControl); end > 0 {
			if head := mimetype.Detect(start[:end]); isA(head, plain) && !isGuess(head) && !isA(head, json) {
				found = head
			}
		}
	}
	if !isA(found, plain) || !bytes.Contains(start, []byte("<svg")) {
		return found
	}
	// It takes an XHTML page with an icon for an SVG, and misses one that begins with a DOCTYPE.
	switch root := rootElement(start); {
	case root == "svg":
		return mimetype.Lookup(svg)
	case nameOf(found) != svg:
		return found
	case root == "html":
		return mimetype.Lookup(html)
	}
	return mimetype.Lookup(xml)
}

// isControl reports whether text has no use for the byte.
func isControl(b byte) bool { return b < ' ' && !strings.Contains("\t\n\f\r\x1b", string(rune(b))) }

// rootElement is in lower case, and empty if the text is not markup.
func rootElement(start []byte) string {
	decoder := xmltext.NewDecoder(bytes.NewReader(bytes.TrimPrefix(start, []byte("\ufeff"))))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil } // the name is ASCII in all
	for {
		token, err := decoder.RawToken()
		if text, isText := token.(xmltext.CharData); err != nil || isText && len(bytes.TrimSpace(text)) > 0 {
			return ""
		}
		if element, found := token.(xmltext.StartElement); found {
			return strings.ToLower(element.Name.Local)
		}
	}
}
