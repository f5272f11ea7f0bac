package calls

// Reaching the application: its address, the proof of the token, and whole messages.

import (
	"bufio"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	greeting      = "OJS calls 1\n"
	shortestToken = 32
	handshakeTime = 10 * time.Second
	headerBytes   = 4
)

type endpoint struct {
	host, port string
	tls        *tls.Config
}

func (e endpoint) String() string { return "the application at " + e.host + ":" + e.port }

func variable(name string) string { return strings.TrimSpace(os.Getenv("OJS_CALLS_" + name)) }

func isWanted() bool { return variable("ADDRESS") != "" && variable("TOKEN") != "" }

// configured fails if the environment names no endpoint that is safe to use.
var configured = sync.OnceValues(func() (found endpoint, err error) {
	if len(variable("TOKEN")) < shortestToken {
		return found, fmt.Errorf("OJS_CALLS_TOKEN must have at least %d bytes", shortestToken)
	}
	found.host, found.port, err = net.SplitHostPort(variable("ADDRESS"))
	if port, _ := strconv.Atoi(found.port); err != nil || found.host == "" || port < 1 || port > 65535 {
		return found, errors.New("OJS_CALLS_ADDRESS must be a host and a port, such as 127.0.0.1:4700")
	}
	if variable("CA") == "" && (found.host == "localhost" || net.ParseIP(found.host).IsLoopback()) {
		return found, nil
	}
	found.tls = &tls.Config{ServerName: found.host}
	if variable("CA") != "" {
		found.tls.RootCAs = x509.NewCertPool()
		if pem, _ := os.ReadFile(variable("CA")); !found.tls.RootCAs.AppendCertsFromPEM(pem) {
			return found, errors.New("OJS_CALLS_CA must name a PEM file of certificates")
		}
	}
	return found, nil
})

// A channel is a connection on which each side has proved that it has the token.
type channel struct {
	net.Conn
	reader    *bufio.Reader
	mostBytes int
	idle      time.Duration
}

func (e endpoint) connect() (*channel, error) {
	host := e.host
	if host == "localhost" {
		host = "127.0.0.1"
	}
	conn, err := net.DialTimeout("tcp", net.JoinHostPort(host, e.port), handshakeTime)
	if err != nil {
		return nil, err
	}
	if e.tls != nil {
		conn = tls.Client(conn, e.tls)
	}
	// These limits hold until the application has named its own.
	c := &channel{conn, bufio.NewReader(conn), 1 << 20, handshakeTime}
	if err := c.authenticate(); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *channel) authenticate() error {
	numbers, proof := make([]byte, 64), make([]byte, sha256.Size)
	rand.Read(numbers[:32])
	sign := func(side string) []byte {
		mac := hmac.New(sha256.New, []byte(variable("TOKEN")))
		mac.Write(slices.Concat([]byte(side), numbers))
		return mac.Sum(nil)
	}
	c.SetDeadline(time.Now().Add(handshakeTime))
	if err := c.trade(slices.Concat([]byte(greeting), numbers[:32]), numbers[32:]); err != nil {
		return err
	} else if err := c.trade(sign("worker"), proof); err != nil {
		return err
	} else if !hmac.Equal(proof, sign("application")) {
		return errors.New("it has another OJS_CALLS_TOKEN")
	}
	return nil
}

func (c *channel) trade(ours, theirs []byte) error {
	if _, err := c.Write(ours); err != nil {
		return err
	}
	return c.fill(theirs)
}

func (c *channel) fill(data []byte) error {
	_, err := io.ReadFull(c.reader, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the connection was closed")
	}
	return err
}

// write takes a message that starts with room for its length.
func (c *channel) write(framed []byte) error {
	binary.BigEndian.PutUint32(framed, uint32(len(framed)-headerBytes))
	c.SetWriteDeadline(time.Now().Add(c.idle))
	_, err := c.Write(framed)
	return err
}

func (c *channel) read() ([]byte, error) {
	var header [headerBytes]byte
	c.SetReadDeadline(time.Now().Add(c.idle))
	if err := c.fill(header[:]); err != nil {
		return nil, err
	}
	size := int(binary.BigEndian.Uint32(header[:]))
	if size > c.mostBytes {
		return nil, errors.New(c.tooLarge())
	}
	data := make([]byte, size)
	return data, c.fill(data)
}

func (c *channel) tooLarge() string {
	return fmt.Sprintf("a message is over the limit of %d bytes", c.mostBytes)
}
