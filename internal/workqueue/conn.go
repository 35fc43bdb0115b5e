// Package workqueue carries jobs from a coordinator to workers, and results
// back, on NATS JetStream. It does not know what the jobs are.
//
// A coordinator opens a [Stream], which holds its jobs and its results until
// they are acknowledged. A worker finds the stream and joins it in a [Session].
// Leases, redelivery and replication are JetStream's; this package only says
// when something is safe to acknowledge.
package workqueue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/internal/misuse"
)

// version is that of streams and their messages. Both ends must have the same.
const version = "3"

// checkVersion refuses the version that the other end gave, unless it is ours.
func checkVersion(theirs string) error {
	if theirs != version {
		return fmt.Errorf("it speaks version %.10q of the cluster's protocol, and this netcrawl version %q; run the same release of netcrawl at both ends", theirs, version)
	}
	return nil
}

// The names on the server. All are part of the protocol.
const (
	streamPrefix    = "NETCRAWL_"
	jobsConsumer    = "workers"
	resultsConsumer = "coordinator"

	versionKey = "Netcrawl-Version"     // a header of each message, and in the stream's metadata
	digestKey  = "Netcrawl-Plan-SHA256" // in the stream's metadata
	workerKey  = "Netcrawl-Worker"      // a header of results
	partKey    = "Netcrawl-Part"        // a header of results: "ID index count"
)

type topic string

const (
	jobs      topic = "jobs"
	results   topic = "results"
	presence  topic = "here" // outside the stream: a lost one does no harm
	planParts topic = "plan" // outside the stream: requests for the plan
)

func (t topic) of(stream string) string {
	return "netcrawl." + strings.TrimPrefix(stream, streamPrefix) + "." + string(t)
}

const (
	// ackWait is how long a dead worker's jobs stay its own.
	ackWait = 8 * time.Second
	// heartbeat is how often a worker looks for crawls, announces itself and renews its leases.
	heartbeat = 500 * time.Millisecond
	// requestTimeout bounds each request to the server.
	requestTimeout = 3 * time.Second
)

// Kind tells workers what a stream's jobs are. It is the key of the plan,
// which holds the settings common to those jobs.
type Kind string

// announcement tells a coordinator, at each heartbeat, that a worker is there.
type announcement struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Holds int    `json:"holds"` // the most addresses or domains that it takes at once
}

// StreamName returns the name of the stream with the given ID, of letters and digits.
func StreamName(id string) string { return streamPrefix + id }

// Conn is a connection to a server. It reconnects by itself, without end.
type Conn struct {
	nats     *nats.Conn
	js       jetstream.JetStream
	account  *jetstream.AccountInfo // as it was on connecting
	log      zerolog.Logger
	trouble  *troubleLog
	servers  servers
	domain   string // JetStream's; empty for the server's own
	insecure bool
}

func (f Server) connect(ctx context.Context, log zerolog.Logger, extra ...nats.Option) (*Conn, error) {
	if strings.ContainsAny(f.Domain, ".*> \t\r\n") {
		return nil, misuse.Errorf("Server.Domain %q is not a JetStream domain; write the one word that the server's settings give, such as hub", f.Domain)
	}
	servers, serversErr := f.servers()
	options, optionsErr := f.options()
	err := cmp.Or(serversErr, optionsErr)
	if err != nil {
		return nil, err
	}
	c := &Conn{log: log, trouble: &troubleLog{log: log}, servers: servers, domain: f.Domain, insecure: f.Insecure}
	c.nats, err = nats.Connect(f.URL, append(slices.Concat(options, extra),
		nats.Name("netcrawl"), nats.MaxReconnects(-1), nats.ReconnectWait(heartbeat), nats.NoCallbacksAfterClientClose(),
		nats.PingInterval(ackWait/2), nats.IgnoreAuthErrorAbort(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn().Err(err).Msg("lost the NATS server; reconnecting") }),
		nats.ReconnectHandler(func(*nats.Conn) { log.Info().Msg("reconnected to the NATS server") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.trouble.report("on the connection", err) }))...)
	switch {
	case errors.Is(err, nats.ErrNoServers):
		return nil, fmt.Errorf("no NATS server answers at %v; start one with: nats-server -js -a 127.0.0.1", servers)
	case err != nil:
		return nil, fmt.Errorf("NATS server %s: %w; check the address, the credentials and the TLS flags", servers, err)
	case !f.Insecure && f.Cert == "" && !c.nats.AuthRequired() && len(servers.remote()) > 0: // a certificate is asked for by TLS
		c.nats.Close()
		return nil, misuse.Errorf("NATS server %v asks for no login, so anyone who reaches it could steer the workers; make it ask for one, or give Server.Insecure", servers)
	}
	if err := c.openJetStream(ctx); err != nil {
		c.nats.Close()
		return nil, fmt.Errorf("NATS server %s: %w", servers, err)
	}
	return c, nil
}

// flags returns what to give another netcrawl so that it reaches the same JetStream, less the credentials.
func (c *Conn) flags() string {
	flags := "--nats " + c.servers.String()
	if c.domain != "" {
		flags += " --js-domain " + c.domain
	}
	if c.insecure {
		flags += " --insecure"
	}
	return flags
}

// Log returns the log that the connection was given.
func (c *Conn) Log() *zerolog.Logger { return &c.log }

// Close sends what is buffered, and closes the connection.
func (c *Conn) Close() {
	if c.nats.IsConnected() {
		c.trouble.report("sending the last messages", c.nats.FlushTimeout(requestTimeout))
	}
	c.nats.Close()
}

func newMessage(subject string, data []byte) *nats.Msg {
	return &nats.Msg{Subject: subject, Data: data, Header: nats.Header{versionKey: {version}}}
}

// encode is for payloads, which hold nothing that can fail to encode.
func encode(payload any) []byte {
	encoded, _ := json.Marshal(payload)
	return encoded
}

// pause waits for d, and reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
