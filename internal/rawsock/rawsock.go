// Package rawsock makes the system calls of a non-blocking socket without
// telling the Go scheduler. None of them can wait, so there is no thread to
// hand over, and no other thread is woken to check on this one.
//
// Errors are a syscall.Errno.
package rawsock

import (
	"encoding/binary"
	"net/netip"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Open returns a socket of the given kind, for addresses of peer's family.
func Open(peer netip.Addr, kind int) (fd int, err error) {
	family := unix.AF_INET6
	if peer.Is4() {
		family = unix.AF_INET
	}
	s, _, errno := unix.RawSyscall(unix.SYS_SOCKET, uintptr(family), uintptr(kind|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC), 0)
	return result(s, errno)
}

// Bind has the socket send from ip. The port is still chosen by Connect, which
// may give one port to many peers.
func Bind(fd int, ip netip.Addr) error {
	set(fd, unix.IPPROTO_IP, unix.IP_BIND_ADDRESS_NO_PORT, 1)
	return withAddress(unix.SYS_BIND, fd, netip.AddrPortFrom(ip, 0))
}

// DelayAck lets the last ACK of each TCP handshake ride on the first bytes that
// are sent. With none to send, that ACK is up to 200 ms late.
func DelayAck(fd int) { set(fd, unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT, 1) }

// SafeSegment fills a packet of 1,280 bytes, which any IPv6 link and nearly any tunnel carries.
const SafeSegment = 1220

// LimitSegments asks the next TCP peer for no segment over SafeSegment. A path that
// drops larger packets and does not say so would lose every long reply. Disconnect may undo it.
func LimitSegments(fd int) { set(fd, unix.IPPROTO_TCP, unix.TCP_MAXSEG, SafeSegment) }

// set is for options that a socket works without, so that a refusal does not matter.
func set(fd, level, option int, value int32) {
	_, _, _ = unix.RawSyscall6(unix.SYS_SETSOCKOPT, uintptr(fd), uintptr(level), uintptr(option), uintptr(unsafe.Pointer(&value)), unsafe.Sizeof(value), 0)
}

// Connect starts to connect the socket to addr.
func Connect(fd int, addr netip.AddrPort) error {
	err := withAddress(unix.SYS_CONNECT, fd, addr)
	if err == unix.EINPROGRESS { //nolint:errorlint // It is a bare errno.
		return nil
	}
	return err
}

// Disconnect leaves a TCP socket ready to connect anew, with its options and its
// bound address. Unread bytes and its port are dropped. Unless the connection
// has closed both ways or never opened, the peer is sent a reset.
func Disconnect(fd int) error {
	nobody := unix.RawSockaddr{Family: unix.AF_UNSPEC}
	_, _, errno := unix.RawSyscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&nobody)), unsafe.Sizeof(nobody))
	_, err := result(0, errno)
	return err
}

// ClearError drops an ICMP error that the socket has kept. Disconnect does not,
// and the kernel would give it as the cause of a later timeout.
func ClearError(fd int) {
	var value int32
	size := uint32(unsafe.Sizeof(value))
	_, _, _ = unix.RawSyscall6(unix.SYS_GETSOCKOPT, uintptr(fd), unix.SOL_SOCKET, unix.SO_ERROR, uintptr(unsafe.Pointer(&value)), uintptr(unsafe.Pointer(&size)), 0)
}

// Write sends what it can of p. A broken connection raises no signal.
func Write(fd int, p []byte) (int, error) {
	n, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), unix.MSG_NOSIGNAL, 0, 0)
	return result(n, errno)
}

// Read receives into p.
func Read(fd int, p []byte) (int, error) {
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), 0, 0, 0)
	return result(n, errno)
}

// CloseWrite sends a FIN. If the connection is broken, the next Read says so.
func CloseWrite(fd int) {
	_, _, _ = unix.RawSyscall(unix.SYS_SHUTDOWN, uintptr(fd), unix.SHUT_WR, 0)
}

// Close closes the socket, and with reset makes TCP say so with an RST.
func Close(fd int, reset bool) {
	if reset {
		linger := unix.Linger{Onoff: 1}
		_, _, _ = unix.RawSyscall6(unix.SYS_SETSOCKOPT, uintptr(fd), unix.SOL_SOCKET, unix.SO_LINGER, uintptr(unsafe.Pointer(&linger)), unix.SizeofLinger, 0)
	}
	_, _, _ = unix.RawSyscall(unix.SYS_CLOSE, uintptr(fd), 0, 0)
}

func result(n uintptr, errno unix.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// withAddress makes a system call that takes a socket and an address.
func withAddress(call uintptr, fd int, addr netip.AddrPort) error {
	var raw unix.RawSockaddrInet6 // the larger of the two
	size := unsafe.Sizeof(raw)
	if addr.Addr().Is4() {
		*(*unix.RawSockaddrInet4)(unsafe.Pointer(&raw)) = sockaddr4(addr)
		size = unix.SizeofSockaddrInet4
	} else {
		raw = unix.RawSockaddrInet6{Family: unix.AF_INET6, Port: swapPort(addr.Port()), Addr: addr.Addr().As16()}
	}
	_, _, errno := unix.RawSyscall(call, uintptr(fd), uintptr(unsafe.Pointer(&raw)), size)
	_, err := result(0, errno)
	return err
}

func sockaddr4(addr netip.AddrPort) unix.RawSockaddrInet4 {
	return unix.RawSockaddrInet4{Family: unix.AF_INET, Port: swapPort(addr.Port()), Addr: addr.Addr().As4()}
}

// swapPort converts between this machine's byte order and the network's.
func swapPort(port uint16) uint16 {
	return binary.NativeEndian.Uint16([]byte{byte(port >> 8), byte(port)})
}
