package decode

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

func pack[W io.WriteCloser](newWriter func(io.Writer) W) func([]byte) []byte {
	return func(data []byte) []byte {
		var packed bytes.Buffer
		w := newWriter(&packed)
		_, _ = w.Write(data) // a Buffer takes anything
		_ = w.Close()
		return packed.Bytes()
	}
}

type format struct {
	coding Coding
	pack   func([]byte) []byte
	// trailer is the size of a checksum that may be missing.
	trailer int
	// refuses is another decoder's view of a stream without a checksum.
	refuses func([]byte) bool
}

func formats() map[string]format {
	return map[string]format{
		"gzip": {coding: Gzip, pack: pack(gzip.NewWriter), trailer: 8},
		"zlib": {coding: Deflate, pack: pack(zlib.NewWriter), trailer: 4},
		"zstd": {coding: Zstd, pack: pack(func(w io.Writer) *zstd.Encoder {
			z, _ := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<17))
			return z
		})},
		"bare deflate": {
			coding: Deflate,
			pack:   pack(func(w io.Writer) *flate.Writer { z, _ := flate.NewWriter(w, 6); return z }),
			refuses: func(stream []byte) bool {
				input := bytes.NewReader(stream)
				_, err := io.Copy(io.Discard, flate.NewReader(input))
				return err != nil || input.Len() > 0
			},
		},
		"brotli": {
			coding: Brotli,
			pack: pack(func(w io.Writer) *brotli.Writer {
				return brotli.NewWriterOptions(w, brotli.WriterOptions{Quality: 5, LGWin: 18})
			}),
			refuses: func(stream []byte) bool {
				_, err := io.Copy(io.Discard, brotli.NewReader(bytes.NewReader(stream)))
				return err != nil
			},
		},
	}
}

func eachFormat(t *testing.T, test func(t *testing.T, f format, random *rand.Rand)) {
	t.Parallel()
	for name, f := range formats() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, f, rand.New(rand.NewPCG(1952, 0)))
		})
	}
}

func prose(random *rand.Rand, size int) (text []byte) {
	words := strings.Fields("<p> </p> the a of page link server 1966 gives takes never whole file part, end.")
	for len(text) < size {
		text = append(append(text, words[random.IntN(len(words))]...), ' ')
	}
	return text
}

func noise(random *rand.Rand, size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

func read(body []byte, options Options, codings ...Coding) ([]byte, error) {
	r, err := NewReader(bytes.NewReader(body), codings, options)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func TestChangedByteIsNoticed(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format, random *rand.Rand) {
		for _, size := range []int{40, 150, 600, 400 << 10} {
			page := prose(random, size)
			stream := f.pack(page)
			for i := 0; i < len(stream); i += 1 + len(stream)/5000*500 {
				damaged := slices.Clone(stream)
				damaged[i] ^= byte(1 + random.IntN(255))
				got, err := read(damaged, Options{Framed: true}, f.coding)
				if err == nil && !bytes.Equal(got, page) && (f.refuses == nil || f.refuses(damaged)) {
					t.Errorf("byte %d of %.200q changed, and it gave %.200q", i, damaged, got)
				}
			}
		}
	})
}

func TestInnerLayerAndLaterMemberAreChecked(t *testing.T) {
	t.Parallel()
	gzipped, page := formats()["gzip"].pack, prose(rand.New(rand.NewPCG(1, 0)), 40)
	member := gzipped(page)
	for i := range member {
		if 4 <= i && i < 10 {
			continue // a time and two hints, which nothing checks
		}
		damaged := slices.Clone(member)
		damaged[i] ^= 0xff
		_, inner := read(gzipped(damaged), Options{Framed: true}, Gzip, Gzip)
		_, later := read(slices.Concat(member, damaged), Options{Framed: true}, Gzip)
		_, file := read(damaged, Options{Framed: true, Own: Gzip}, Gzip)
		if inner == nil || later == nil || file == nil {
			t.Errorf("byte %d changed: %v; %v; %v", i, inner, later, file)
		}
	}
}

func TestOnlyAChecksumMayBeMissing(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format, random *rand.Rand) {
		page := prose(random, 300)
		stream := f.pack(page)
		// One or two bytes may as well be text.
		for size := 3; size < len(stream); size++ {
			for _, options := range []Options{{}, {Framed: true}, {Framed: true, Own: f.coding}} {
				got, err := read(stream[:size], options, f.coding)
				if options == (Options{Framed: true}) && size >= len(stream)-f.trailer {
					if err != nil || !bytes.Equal(got, page) {
						t.Errorf("%d of %d bytes: %v", size, len(stream), err)
					}
				} else if !errors.Is(err, io.ErrUnexpectedEOF) {
					t.Errorf("%d of %d bytes, with %+v: got %q, %v", size, len(stream), options, got, err)
				}
			}
		}
	})
}

func TestPlainContentBeliesItsLabel(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format, random *rand.Rand) {
		binary := string(noise(random, 600))
		for _, plain := range []string{
			"caf\xe9 au lait", "\xcf\xf0\xe8\xe2\xe5\xf2, \xec\xe8\xf0!", "(a remark)", "x^2", "#ab\n" + string(prose(random, 40<<10)),
			strings.Repeat("\x93\xfa\x96\x7b\x8c\xea\x82\xcc\x95\xb6\x8f\xcd", 4000), strings.Repeat("Gr\xfc\xdfe aus K\xf6ln\n", 40),
			"\xff\xfeh\x00i\x00", "h\x00i\x00!\x00", "<html>\x00\xe9",
			"\xff\xd8\xff\xe0" + binary, "%PDF-" + binary, "\x00\x00\x00\x1cftypavif" + binary, "II*\x00" + binary, "\xfd7zXZ\x00" + binary,
		} {
			if got, err := read([]byte(plain), Options{}, f.coding); err != nil || string(got) != plain {
				t.Errorf("%.30q gave %.30q, %v", plain, got, err)
			}
		}
	})
}

func TestPackedFileIsKept(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format, random *rand.Rand) {
		if f.coding == Deflate {
			return // no file has that format
		}
		for _, content := range [][]byte{prose(random, 99), noise(random, 99), prose(random, 1<<20), make([]byte, 2<<20)} {
			file := f.pack(content)
			for i, sent := range [][]byte{file, f.pack(file)} {
				for _, labels := range [][]Coding{{f.coding}, {f.coding, f.coding}} {
					// The limit is not for what the file holds.
					got, err := read(sent, Options{Own: f.coding, Limit: int64(len(file))}, labels...)
					if err != nil || !bytes.Equal(got, file) {
						t.Errorf("%d bytes, packed %d times as %s: got %d of %d bytes, %v", len(content), i+1, labels, len(got), len(file), err)
					}
				}
			}
		}
	})
}

func TestPackedFileWithoutDataIsNotHeld(t *testing.T) {
	t.Parallel()
	const header, emptyBlock = gzipSignature + "\x00\x00\x00\x00\x00\x00\xff", "\x00\x00\x00\xff\xff"
	if _, err := read([]byte(header+strings.Repeat(emptyBlock, maxAhead/4)), Options{Own: Gzip}, Gzip); !errors.Is(err, errNoData) {
		t.Errorf("got %v", err)
	}
}
