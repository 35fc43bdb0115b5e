package rawsock

import (
	"reflect"

	"golang.org/x/sys/unix"
)

// ToItself reports whether the socket is its own peer. That happens when it
// dials a closed port of this host, and is given that very port to dial from.
func ToItself(fd int) bool {
	local, localErr := unix.Getsockname(fd)
	peer, peerErr := unix.Getpeername(fd)
	return localErr == nil && peerErr == nil && reflect.DeepEqual(local, peer)
}
