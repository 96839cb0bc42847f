//go:build linux

package main

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"io"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// server is every node's sshd. It tells them apart by the address that was dialled.
type server struct {
	port    int
	bootID  string
	userKey ed25519.PrivateKey
	handler atomic.Pointer[func(call)]
	// uploaded has an *atomic.Int64 for each host.
	uploaded sync.Map
}

// call is a channel that nmroll has opened.
type call struct {
	ssh.Channel
	host string
	// kind is "exec", "subsystem" or "forward", and text the command, the subsystem or the port.
	kind, text string
}

func serve(bootID string) *server {
	onlyLoopback := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) { check(syscall.BindToDevice(int(fd), "lo")) })
	}}
	listener := must(onlyLoopback.Listen(context.Background(), "tcp4", ":0"))
	_, userKey, err := ed25519.GenerateKey(nil)
	check(err)
	s := &server{port: listener.Addr().(*net.TCPAddr).Port, bootID: bootID, userKey: userKey}
	go func() {
		for {
			go s.admit(must(listener.Accept()))
		}
	}()
	return s
}

func (s *server) use(handler func(call)) {
	s.uploaded.Clear()
	s.handler.Store(&handler)
}

func (s *server) hostKey(host string) ssh.Signer {
	seed := sha256.Sum256(append(s.userKey.Seed(), host...))
	return must(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(seed[:])))
}

func (s *server) admit(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	host := conn.LocalAddr().(*net.TCPAddr).IP.String()
	if isDead(host) {
		_, _ = io.Copy(io.Discard, conn)
		return
	}
	if isSlow(host) {
		conn = delayed(conn)
	}
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.HasSuffix(key.Marshal(), s.userKey.Public().(ed25519.PublicKey)) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(s.hostKey(host))
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for open := range channels {
		go s.attend(host, open)
	}
}

const slowTrip = 300 * time.Millisecond

// delayed holds back all that arrives, so that each exchange takes a slow round trip.
func delayed(conn net.Conn) net.Conn {
	type parcel struct {
		data []byte
		due  time.Time
	}
	near, far := net.Pipe()
	underway := make(chan parcel, 1024)
	go func() {
		defer close(underway)
		for data := range chunks(conn) {
			underway <- parcel{data, time.Now().Add(slowTrip)}
		}
	}()
	go func() {
		for next := range underway {
			time.Sleep(time.Until(next.due))
			_, _ = far.Write(next.data)
		}
		_ = far.Close()
	}()
	go func() {
		_, _ = io.Copy(conn, far)
		_ = conn.Close()
	}()
	return near
}

func (s *server) attend(host string, open ssh.NewChannel) {
	channel, requests, err := open.Accept()
	if err != nil {
		return
	}
	handle := func(kind, text string) {
		(*s.handler.Load())(call{channel, host, kind, text})
		_ = channel.Close()
	}
	if open.ChannelType() == "direct-tcpip" {
		var to struct {
			Host   string
			Port   uint32
			Origin []byte `ssh:"rest"`
		}
		check(ssh.Unmarshal(open.ExtraData(), &to))
		go handle("forward", strconv.Itoa(int(to.Port)))
	}
	for request := range requests {
		var payload struct{ Text string }
		starts := (request.Type == "exec" || request.Type == "subsystem") && ssh.Unmarshal(request.Payload, &payload) == nil
		if _ = request.Reply(starts, nil); starts {
			go handle(request.Type, payload.Text)
		}
	}
}

// sink is an SFTP server's disk, which counts what it is given and keeps nothing.
type sink struct{ *atomic.Int64 }

func (s sink) Filewrite(*sftp.Request) (io.WriterAt, error) { return s, nil }
func (s sink) Filecmd(*sftp.Request) error                  { return nil }

func (s sink) WriteAt(p []byte, _ int64) (int, error) {
	s.Add(int64(len(p)))
	return len(p), nil
}

func (s *server) swallow(c call) {
	count, _ := s.uploaded.LoadOrStore(c.host, new(atomic.Int64))
	disk, handlers := sink{count.(*atomic.Int64)}, sftp.InMemHandler()
	handlers.FilePut, handlers.FileCmd = disk, disk
	_ = sftp.NewRequestServer(c, handlers).Serve()
}

func (s *server) requireUploads(hosts []string, size int64) {
	for _, host := range hosts {
		if count, sent := s.uploaded.Load(host); !isDead(host) && (!sent || count.(*atomic.Int64).Load() < size) {
			scope.Fatalf("%s was not sent the jar", host)
		}
	}
}
