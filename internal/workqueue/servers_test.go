package workqueue

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/internal/misuse"
)

// detour takes every dial to one loopback address, or with none fails it.
type detour struct {
	to    string
	dials int
}

func (d *detour) Dial(network, _ string) (net.Conn, error) {
	d.dials++
	if d.to == "" {
		return nil, errors.New("no way")
	}
	return net.Dial(network, d.to)
}

// connect returns the flags that the connection suggests for workers.
func (d *detour) connect(t *testing.T, f Server) (string, error) {
	t.Helper()
	conn, err := f.connect(t.Context(), zerolog.Nop(), nats.SetCustomDialer(d), nats.SkipHostLookup())
	if err != nil {
		return "", err
	}
	defer conn.Close()
	return conn.flags(), nil
}

func TestOffLoopbackNothingIsDialledWithoutALogin(t *testing.T) {
	t.Parallel()
	for flags, refused := range map[Server]bool{
		{URL: "nats://192.0.2.1:4222"}:                    true,
		{URL: "hub.test"}:                                 true,
		{URL: "nats://localhost.test"}:                    true,
		{URL: "nats://@hub.test"}:                         true,
		{URL: "tls://hub.test", CA: "ca.pem"}:             true,
		{URL: "nats://u:p@127.0.0.1, ws://[2001:db8::1]"}: true,
		{URL: "nats://127.0.0.1:1,LOCALHOST:1,[::1]:1"}:   false,
		{URL: "nats://hub.test", Insecure: true}:          false,
		{URL: "nats://hub.test", User: "token"}:           false,
		{URL: "nats://token@hub.test"}:                    false,
	} {
		var d detour
		_, err := d.connect(t, flags)
		if misuse.Is(err) != refused || strings.Contains(err.Error(), "Server.Insecure") != refused || (d.dials == 0) != refused {
			t.Errorf("%+v: %d dials, and %v", flags, d.dials, err)
		}
	}
}

func TestOffLoopbackALoginMustBeAskedFor(t *testing.T) {
	t.Parallel()
	open := &detour{to: startServer(t, "jetstream {}").Addr().String()}
	closed := &detour{to: startServer(t, "jetstream {}\nauthorization { token: secret }").Addr().String()}
	flags := Server{URL: "nats://secret@hub.test"}
	if got, err := closed.connect(t, flags); got != "--nats nats://hub.test" {
		t.Errorf("a closed server: %q, %v", got, err)
	}
	if _, err := open.connect(t, flags); !strings.Contains(fmt.Sprint(err), "Server.Insecure") {
		t.Errorf("an open server: %v", err)
	}
	flags.Insecure = true
	if got, err := open.connect(t, flags); got != "--nats nats://hub.test --insecure" {
		t.Errorf("an open server, with Server.Insecure: %q, %v", got, err)
	}
}

func TestNoPartOfALoginIsShown(t *testing.T) {
	t.Parallel()
	for _, mark := range []string{"", ":", ",", "/", "?", "#", "@", "%", " ", ":1/", ":1,", "@x,", "://"} {
		for _, form := range []string{"nats://%s@hub.test", "%s@hub.test", "tls://ann:%s@hub.test", "nats://open.test,nats://%s@hub.test"} {
			if mark == "://" && form[0] == '%' { // which is a scheme
				continue
			}
			list := fmt.Sprintf(form, "secret"+mark+"secret")
			if _, err := new(detour).connect(t, Server{URL: list}); err == nil || strings.Contains(err.Error(), "secret") {
				t.Errorf("%s: %v", list, err)
			}
		}
	}
}

func FuzzParseServers(f *testing.F) {
	f.Add("nats://ann:secret@hub.test:4222, tls://token@[::1]/path")
	f.Fuzz(func(t *testing.T, list string) {
		if parsed, _ := parseServers(list); strings.Contains(parsed.String(), "@") {
			t.Errorf("%q is shown as %v", list, parsed)
		}
	})
}
