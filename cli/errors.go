package cli

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"regexp"
	"strings"
)

// plainly returns err's message without the names of system calls that Go puts before a file or an address,
// and without the login of a NATS URL that was given in the wrong place.
func plainly(err error) string {
	message := err.Error()
	if file, ok := errors.AsType[*fs.PathError](err); ok && (file.Op == "open" || file.Op == "stat") {
		message = strings.Replace(message, file.Error(), file.Path+": "+file.Err.Error(), 1)
	}
	if socket, ok := errors.AsType[*net.OpError](err); ok && socket.Op == "listen" && socket.Addr != nil {
		if call, ok := errors.AsType[*os.SyscallError](socket); ok {
			message = strings.Replace(message, socket.Error(), socket.Addr.String()+": "+call.Err.Error(), 1)
		}
	}
	return regexp.MustCompile(`\b(nats|tls|wss?)://\S*@`).ReplaceAllString(message, "$1://")
}
