package command

import (
	"context"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/internal/workqueue"
)

// NATSFlags say how to reach a server. They also answer to the names and variables of the nats tool.
type NATSFlags struct {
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
	Server   NATSFlags `embed:""`
	Replicas int       `default:"1" placeholder:"N" help:"Copies of the work queue, in a cluster of NATS servers (default: ${default})."`
}

// Connect reaches the server.
func (f NATSFlags) Connect(ctx context.Context, log zerolog.Logger) (*workqueue.Conn, error) {
	return workqueue.Server(f).Connect(ctx, log)
}
