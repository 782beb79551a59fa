package origin

import (
	"bufio"
	"bytes"
	"crypto"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
)

// Renegotiation is how often a server renegotiates for each request.
type Renegotiation struct{ BeforeAnswer, InsideBody int }

// StartRenegotiating serves small pages on one host, over TLS 1.2 and HTTP/1.1.
// It sends the chain as given. The leaf comes first, and has an RSA key.
func StartRenegotiating(tb testing.TB, when Renegotiation, chain []*Certificate, handler http.Handler) *Farm {
	tb.Helper()
	host := address(0).String()
	listener := listen(tb, host)
	tb.Cleanup(func() { _ = listener.Close() })
	farm := &Farm{URLs: []string{"https://" + listener.Addr().String()}}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go (&tls12{conn: conn, chain: chain}).serve(when, farm.logged(host, handler))
		}
	}()
	return farm
}

// The types of records and of handshake messages (RFC 5246, 6.2.1 and 7.4).
const (
	changeCipherRecord, alertRecord, handshakeRecord, dataRecord = 20, 21, 22, 23

	helloRequest, serverHello, certificateList       = 0, 2, 11
	serverKeyExchange, serverHelloDone, finishedType = 12, 14, 20
)

// tls12 is just enough of a TLS server to renegotiate, which that of crypto/tls
// cannot. It speaks ECDHE-RSA-AES128-GCM-SHA256 over X25519, expects one message
// to a record, and checks next to nothing.
type tls12 struct {
	conn    net.Conn
	chain   []*Certificate
	in, out *sealer
	// transcript has the messages of the handshake under way, and verified the
	// two Finished values of the one before (RFC 5746).
	transcript, verified []byte
	unread               []byte
	// err is the first error. Nothing is read or written after it.
	err error
}

func (c *tls12) serve(when Renegotiation, handler http.Handler) {
	defer c.conn.Close()
	c.handshake()
	for requests := bufio.NewReader(c); ; {
		request, err := http.ReadRequest(requests)
		if err != nil {
			return
		}
		request.TLS, request.RemoteAddr = new(tls.ConnectionState), c.conn.RemoteAddr().String()
		recorder := httptest.NewRecorder()
		handler.ServeHTTP(recorder, request)
		response := recorder.Result()
		response.ContentLength = int64(recorder.Body.Len())
		var answer bytes.Buffer
		_ = response.Write(&answer)

		c.renegotiate(when.BeforeAnswer)
		c.write(dataRecord, answer.Next(answer.Len()-recorder.Body.Len()/2))
		if answer.Len() > 0 {
			c.renegotiate(when.InsideBody)
			c.write(dataRecord, answer.Bytes())
		}
	}
}

func (c *tls12) renegotiate(times int) {
	for range times {
		c.send(helloRequest)
		c.handshake()
	}
}

func (c *tls12) handshake() {
	c.transcript = nil
	hello := c.receive()
	if c.err != nil {
		return
	}
	clientRandom, serverRandom := hello[2:34], make([]byte, 32)
	rand.Read(serverRandom)
	share := c.greet(clientRandom, serverRandom)
	exchange := c.receive()
	if c.err != nil {
		return
	}
	master := prf(must(share.ECDH(must(ecdh.X25519().NewPublicKey(exchange[1:])))), "master secret", 48, clientRandom, serverRandom)
	keys := prf(master, "key expansion", 40, serverRandom, clientRandom)

	c.read(changeCipherRecord)
	c.in = newSealer(keys[:16], keys[32:36])
	clientFinished := c.receive()

	c.write(changeCipherRecord, []byte{1})
	c.out = newSealer(keys[16:32], keys[36:])
	digest := sha256.Sum256(c.transcript)
	serverFinished := prf(master, "server finished", 12, digest[:])
	c.send(finishedType, serverFinished)
	c.verified = slices.Concat(clientFinished, serverFinished)
}

// greet sends the server's first flight, and returns the key of its share.
func (c *tls12) greet(clientRandom, serverRandom []byte) *ecdh.PrivateKey {
	const noSession, noCompression, renegotiationInfo, namedCurve = 0, 0, 0xff01, 3
	c.send(serverHello, number(2, tls.VersionTLS12), serverRandom, number(1, noSession),
		number(2, uint64(tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256)), number(1, noCompression),
		vector(2, number(2, renegotiationInfo), vector(2, vector(1, c.verified))))

	var list []byte
	for _, certificate := range c.chain {
		list = append(list, vector(3, certificate.DER)...)
	}
	c.send(certificateList, vector(3, list))

	share := must(ecdh.X25519().GenerateKey(rand.Reader))
	params := slices.Concat(number(1, namedCurve), number(2, uint64(tls.X25519)), vector(1, share.PublicKey().Bytes()))
	signature := must(crypto.SignMessage(c.chain[0].key, rand.Reader, slices.Concat(clientRandom, serverRandom, params), crypto.SHA256))
	c.send(serverKeyExchange, params, number(2, uint64(tls.PKCS1WithSHA256)), vector(2, signature))
	c.send(serverHelloDone)
	return share
}

func (c *tls12) send(kind byte, parts ...[]byte) {
	message := append([]byte{kind}, vector(3, parts...)...)
	c.transcript = append(c.transcript, message...)
	c.write(handshakeRecord, message)
}

// receive returns the body of the next handshake message.
func (c *tls12) receive() []byte {
	message := c.read(handshakeRecord)
	if c.err != nil {
		return nil
	}
	c.transcript = append(c.transcript, message...)
	return message[4:]
}

// Read gives the client's data.
func (c *tls12) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		c.unread = c.read(dataRecord)
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, c.err
}

func (c *tls12) read(kind byte) []byte {
	head := c.next(5)
	payload := c.next(int(binary.BigEndian.Uint16(head[3:])))
	if c.err == nil && head[0] != kind {
		c.err = fmt.Errorf("got a record of type %d, want %d", head[0], kind)
	}
	if c.err == nil && c.in != nil {
		payload, c.err = c.in.open(kind, payload)
	}
	if c.err != nil {
		return nil
	}
	return payload
}

func (c *tls12) next(size int) []byte {
	p := make([]byte, size)
	if c.err == nil {
		_, c.err = io.ReadFull(c.conn, p)
	}
	return p
}

func (c *tls12) write(kind byte, payload []byte) {
	if c.out != nil {
		payload = c.out.seal(kind, payload)
	}
	if c.err == nil {
		_, c.err = c.conn.Write(record(kind, payload))
	}
}

// sealer protects the records of one direction with AES-GCM (RFC 5288).
type sealer struct {
	aead     cipher.AEAD
	salt     []byte
	sequence uint64
}

func newSealer(key, salt []byte) *sealer {
	return &sealer{aead: must(cipher.NewGCM(must(aes.NewCipher(key)))), salt: salt}
}

func (s *sealer) seal(kind byte, plain []byte) []byte {
	nonce := number(8, s.sequence)
	return s.aead.Seal(nonce, slices.Concat(s.salt, nonce), plain, s.nextHead(kind, len(plain)))
}

func (s *sealer) open(kind byte, payload []byte) ([]byte, error) {
	nonce, sealed := payload[:8], payload[8:]
	return s.aead.Open(nil, slices.Concat(s.salt, nonce), sealed, s.nextHead(kind, len(sealed)-s.aead.Overhead()))
}

// nextHead counts a record, and returns what is authenticated with it.
func (s *sealer) nextHead(kind byte, size int) []byte {
	head := slices.Concat(number(8, s.sequence), []byte{kind}, number(2, tls.VersionTLS12), number(2, uint64(size)))
	s.sequence++
	return head
}

// prf derives keys (RFC 5246, 5).
func prf(secret []byte, label string, size int, seeds ...[]byte) []byte {
	mac := func(parts ...[]byte) []byte {
		h := hmac.New(sha256.New, secret)
		h.Write(slices.Concat(parts...))
		return h.Sum(nil)
	}
	seed := append([]byte(label), slices.Concat(seeds...)...)
	var out []byte
	for a := mac(seed); len(out) < size; a = mac(a) {
		out = append(out, mac(a, seed)...)
	}
	return out[:size]
}

func record(kind byte, payload []byte) []byte {
	return slices.Concat([]byte{kind}, number(2, tls.VersionTLS12), vector(2, payload))
}

// vector puts the length of the parts, in that many bytes, before them.
func vector(width int, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(number(width, uint64(len(body))), body...)
}

func number(width int, n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n)[8-width:] }

// must is for calls that fail only by a mistake in a test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
