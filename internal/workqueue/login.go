package workqueue

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/internal/misuse"
)

// Server says how to reach a NATS server.
type Server struct {
	URL    string // or several, with commas between
	Domain string // JetStream's; empty for the server's own

	Creds, NKey    string // files
	User, Password string // a user with no password is a token
	Cert, Key, CA  string // files, in PEM

	Insecure bool // do without a login, even off loopback
}

// servers refuses a server off loopback for which there is no login.
func (f Server) servers() (servers, error) {
	all, err := parseServers(f.URL)
	if err != nil || f.Insecure || f.Creds+f.NKey+f.User+f.Password+f.Cert != "" {
		return all, err
	}
	for _, server := range all.remote() {
		if server.User.String() == "" {
			return nil, misuse.Errorf("%v is not on loopback, so anyone who reaches it could steer the workers; give a login (Server.User, Server.Creds, Server.NKey or Server.Cert), or Server.Insecure", servers{server})
		}
	}
	return all, nil
}

// Connect reaches the server, and checks that it runs JetStream.
func (f Server) Connect(ctx context.Context, log zerolog.Logger) (*Conn, error) {
	return f.connect(ctx, log)
}

// options returns the client's options for the login and TLS.
func (f Server) options() (options []nats.Option, err error) {
	if f.Creds != "" {
		options = append(options, nats.UserCredentials(f.Creds))
	}
	if f.NKey != "" {
		option, err := nats.NkeyOptionFromSeed(f.NKey)
		if err != nil {
			return nil, misuse.Errorf("Server.NKey: %w", err)
		}
		options = append(options, option)
	}
	if f.Password != "" {
		options = append(options, nats.UserInfo(f.User, f.Password))
	} else if f.User != "" {
		options = append(options, nats.Token(f.User))
	}
	if (f.Cert == "") != (f.Key == "") {
		return nil, misuse.Errorf("Server.Cert and Server.Key go together")
	} else if f.Cert != "" {
		options = append(options, nats.ClientCert(f.Cert, f.Key))
	}
	if f.CA != "" {
		options = append(options, nats.RootCAs(f.CA))
	}
	return options, nil
}
