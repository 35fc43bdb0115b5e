package faults

import (
	"io"
	"net"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// servePortal answers port 80 of the router as a hotel's login page does.
func (l *lab) servePortal() {
	var listener net.Listener
	listening := make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends with this goroutine
		namespace, err := os.Open(l.names.Replace("/run/netns/$router"))
		if err == nil {
			defer namespace.Close()
			err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET)
		}
		if err == nil {
			listener, err = net.Listen("tcp4", "10.9.1.2:80")
		}
		listening <- err
	}()
	if err := <-listening; err != nil {
		l.t.Fatal(err)
	}
	l.t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				_, _ = io.WriteString(conn, "HTTP/1.1 302 Found\r\nLocation: http://portal.invalid/\r\nContent-Length: 0\r\n\r\n")
				_, _ = io.Copy(io.Discard, conn)
			}()
		}
	}()
}

// forbidIPv6 does what systemd's RestrictAddressFamilies does, to each process that this goroutine starts.
func (l *lab) forbidIPv6() {
	const (
		load, unless, give = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
		call, firstArg     = 0, 16 // in struct seccomp_data
	)
	filter := []unix.SockFilter{
		{Code: load, K: call},
		{Code: unless, K: unix.SYS_SOCKET, Jf: 3},
		{Code: load, K: firstArg},
		{Code: unless, K: unix.AF_INET6, Jf: 1},
		{Code: give, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EAFNOSUPPORT)},
		{Code: give, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread() // for good, since the filter cannot be taken off the thread
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		l.t.Skip("this needs seccomp: ", errno)
	}
}
