package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"syscall"
	"testing"
)

func TestOutcomesHaveTheirDocumentedWords(t *testing.T) {
	want := map[Outcome]string{
		Queued: "untried (queued)", Interrupted: "untried (interrupted)", Excluded: "untried (excluded)",
		Resting: "untried (resting)", CrowdedIP: "untried (crowded_ip)", OtherNetwork: "protocol_error (other_network)",
		SetAside: "untried (set_aside)", LeafSkipped: "untried (leaf_skipped)", LocalLimit: "untried (local_limit)",
		ConnectTimeout: "connect_timeout",
		Refused:        "connect_error (refused)", HostUnreachable: "connect_error (host_unreachable)",
		NetworkUnreachable: "connect_error (network_unreachable)", Prohibited: "connect_error (prohibited)",
		OtherConnectError: "connect_error (other)",
		Timeout:           "protocol_error (timeout)", Closed: "protocol_error (closed)", Reset: "protocol_error (reset)",
		NotGnutella: "protocol_error (not_gnutella)", Malformed: "protocol_error (malformed)",
		TooLarge: "protocol_error (too_large)", Busy: "protocol_error (busy)",
		RateLimited: "protocol_error (rate_limited)", Rejected: "protocol_error (rejected)",
		Crawled: "crawled",
	}
	for o := range Crawled + 1 {
		if o.String() != want[o] {
			t.Errorf("outcome %d is %q, want %q", o, o, want[o])
		}
		if answered := o.Status() == StatusCrawled || o.Status() == StatusProtocolError; o.Connected() != answered {
			t.Errorf("%v: Connected is %v", o, o.Connected())
		}
	}
}

func TestRolesAndTransportsHaveTheirWords(t *testing.T) {
	got := []string{RoleUnknown.String(), Leaf.String(), Ultrapeer.String(), Unanswered.String(), TCP.String(), UDP.String()}
	if want := []string{"", "leaf", "ultrapeer", "", "tcp", "udp"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestClassifyNamesEachErrorBareOrWrapped(t *testing.T) {
	for _, c := range []struct {
		before, after Outcome // the connection was established
		errs          []error
	}{
		{Interrupted, Interrupted, []error{context.Canceled}},
		{ConnectTimeout, Timeout, []error{os.ErrDeadlineExceeded, context.DeadlineExceeded, syscall.ETIMEDOUT}},
		{Closed, Closed, []error{io.EOF}},
		{Reset, Reset, []error{syscall.ECONNRESET, syscall.EPIPE}},
		{Refused, Reset, []error{syscall.ECONNREFUSED}},
		{HostUnreachable, Reset, []error{syscall.EHOSTUNREACH, syscall.EHOSTDOWN}},
		{NetworkUnreachable, Reset, []error{syscall.ENETUNREACH, syscall.ENETDOWN}},
		{Prohibited, Reset, []error{syscall.EACCES, syscall.EPERM}},
		{LocalLimit, LocalLimit, []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM, syscall.ENOSPC}},
		{LocalLimit, Reset, []error{syscall.EADDRNOTAVAIL, syscall.EADDRINUSE, syscall.EAGAIN, syscall.EAFNOSUPPORT}},
		{OtherConnectError, Reset, []error{syscall.EINVAL, errors.New("connection refused")}},
	} {
		for _, bare := range c.errs {
			for _, err := range []error{bare, fmt.Errorf("visit: %w", bare), &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", bare)}} {
				if before, after := Classify(err, false), Classify(err, true); before != c.before || after != c.after {
					t.Errorf("%v: %v and %v, want %v and %v", err, before, after, c.before, c.after)
				}
			}
		}
	}
}
