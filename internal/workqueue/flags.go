package workqueue

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/internal/misuse"
)

// Flags say how to reach a server. They also answer to the names and variables of the nats tool.
type Flags struct {
	URL      string `name:"nats" placeholder:"URL" help:"The NATS server that joins crawls and workers, such as nats://127.0.0.1:4222."`
	Domain   string `name:"js-domain" placeholder:"NAME" help:"The JetStream domain, such as that of the hub when --nats is a leaf node."`
	Creds    string `env:"NATS_CREDS" placeholder:"FILE" help:"A credentials file."`
	NKey     string `name:"nkey" env:"NATS_NKEY" placeholder:"FILE" help:"An NKey seed file."`
	User     string `env:"NATS_USER" placeholder:"NAME" help:"A user; or with no password, a token."`
	Password string `env:"NATS_PASSWORD" placeholder:"TEXT" help:"The user's password."`
	Cert     string `name:"tls-cert" aliases:"tlscert" env:"NATS_CERT" placeholder:"FILE" help:"This end's certificate, in PEM."`
	Key      string `name:"tls-key" aliases:"tlskey" env:"NATS_KEY" placeholder:"FILE" help:"Its private key."`
	CA       string `name:"tls-ca" aliases:"tlsca" env:"NATS_CA" placeholder:"FILE" help:"The authority that signed the server's certificate."`
	Insecure bool   `help:"Do without a login, even off loopback. Anyone who reaches the server can then steer the workers."`
}

// StreamFlags are for a command that makes a stream.
type StreamFlags struct {
	Server   Flags `embed:""`
	Replicas int   `default:"1" placeholder:"N" help:"Copies of the work queue, in a cluster of NATS servers (default: ${default})."`
}

// Check refuses a server off loopback for which there is no login. It dials nothing.
func (f Flags) Check() error {
	_, err := f.servers()
	return err
}

func (f Flags) servers() (servers, error) {
	all, err := parseServers(f.URL)
	if err != nil || f.Insecure || f.Creds+f.NKey+f.User+f.Password+f.Cert != "" {
		return all, err
	}
	for _, server := range all.remote() {
		if server.User.String() == "" {
			return nil, misuse.Errorf("%v is not on loopback, so anyone who reaches it could steer the workers; give a login (--user, --creds, --nkey or --tls-cert), or --insecure", servers{server})
		}
	}
	return all, nil
}

// Connect reaches the server, and checks that it runs JetStream.
func (f Flags) Connect(ctx context.Context, log zerolog.Logger) (*Conn, error) {
	return f.connect(ctx, log)
}

// options returns the client's options for the login and TLS.
func (f Flags) options() (options []nats.Option, err error) {
	if f.Creds != "" {
		options = append(options, nats.UserCredentials(f.Creds))
	}
	if f.NKey != "" {
		option, err := nats.NkeyOptionFromSeed(f.NKey)
		if err != nil {
			return nil, misuse.Errorf("--nkey: %w", err)
		}
		options = append(options, option)
	}
	if f.Password != "" {
		options = append(options, nats.UserInfo(f.User, f.Password))
	} else if f.User != "" {
		options = append(options, nats.Token(f.User))
	}
	if (f.Cert == "") != (f.Key == "") {
		return nil, misuse.Errorf("--tls-cert and --tls-key go together")
	} else if f.Cert != "" {
		options = append(options, nats.ClientCert(f.Cert, f.Key))
	}
	if f.CA != "" {
		options = append(options, nats.RootCAs(f.CA))
	}
	return options, nil
}
