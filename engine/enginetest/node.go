package enginetest

import (
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience ends a test in which one side waits in vain.
const patience = 10 * time.Second

// Node is a server on loopback. It plays lines of steps, with spaces between them:
//
//	<text      expect the text
//	>text      send it
//	close      close the connection, which otherwise stays open until the visitor leaves
//	stranger   send a whole answer from another port
//	interrupt  call Interrupt
type Node struct {
	TCP       []string // a line for each connection
	UDP       string
	IPv6      bool
	Interrupt func()
}

// Serve starts the node, and returns its address. The test fails unless every step is played.
func (n Node) Serve(t *testing.T) netip.AddrPort {
	listener, socket := n.listen(t)
	var playing sync.WaitGroup
	t.Cleanup(func() {
		playing.Wait()
		listener.Close()
		socket.Close()
	})
	deadline := time.Now().Add(patience)
	_, _ = listener.SetDeadline(deadline), socket.SetDeadline(deadline)
	playing.Go(func() { n.play(t, &datagrams{UDPConn: socket}, n.UDP) })
	playing.Go(func() {
		for _, line := range n.TCP {
			conn, err := listener.Accept()
			if err != nil {
				t.Error(err)
				return
			}
			_ = conn.SetDeadline(deadline)
			n.play(t, conn, line)
			_, _ = io.Copy(io.Discard, conn)
			conn.Close()
		}
	})
	return listener.Addr().(*net.TCPAddr).AddrPort()
}

// listen takes one port for both TCP and UDP.
func (n Node) listen(t *testing.T) (*net.TCPListener, *net.UDPConn) {
	ip := net.IP{127, 0, 0, 1}
	if n.IPv6 {
		ip = net.IPv6loopback
	}
	for {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: ip})
		if err != nil {
			t.Skip("this host cannot listen: ", err)
		}
		if socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: ip, Port: listener.Addr().(*net.TCPAddr).Port}); err == nil {
			return listener, socket
		}
		listener.Close()
	}
}

func (n Node) play(t *testing.T, conn net.Conn, line string) {
	for step := range strings.FieldsSeq(line) {
		var err error
		switch text := step[1:]; {
		case step[0] == '<':
			got := make([]byte, len(text))
			if _, err = io.ReadFull(conn, got); err == nil && string(got) != text {
				t.Errorf("the node got %.40q, want %.40q", got, text)
			}
		case step[0] == '>':
			_, err = io.WriteString(conn, text)
		case step == "close":
			err = conn.Close()
		case step == "stranger":
			err = conn.(*datagrams).forge()
		case step == "interrupt":
			n.Interrupt()
		}
		if err != nil {
			t.Errorf("the node, at %.40q: %v", step, err)
			return
		}
	}
}

// datagrams writes to whoever it last read from.
type datagrams struct {
	*net.UDPConn
	visitor *net.UDPAddr
}

func (d *datagrams) Read(p []byte) (n int, err error) {
	n, d.visitor, err = d.ReadFromUDP(p)
	return n, err
}

func (d *datagrams) Write(p []byte) (int, error) { return d.WriteToUDP(p, d.visitor) }

func (d *datagrams) forge() error {
	other, err := net.DialUDP("udp", nil, d.visitor)
	if err != nil {
		return err
	}
	defer other.Close()
	_, err = io.WriteString(other, "forged.")
	return err
}
