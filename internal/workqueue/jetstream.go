package workqueue

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// needNewerServer is the way out for a server whose streams have no metadata.
const needNewerServer = "netcrawl needs nats-server 2.10 or newer, from https://nats.io/download"

// openJetStream finds the JetStream of c's domain, and checks that we can use it.
func (c *Conn) openJetStream(ctx context.Context) error {
	// A leaf node may pass our requests to its hub, and then its own version is no matter.
	hasJetStream, _ := c.nats.ConnectedServerJetStream()
	isLocal := hasJetStream && (c.domain == "" || c.domain == c.nats.ConnectedDomain())
	if release := c.nats.ConnectedServerVersion(); isLocal && predatesMetadata(release) {
		return fmt.Errorf("it has version %s; %s", release, needNewerServer)
	}

	options := []jetstream.JetStreamOpt{jetstream.WithDefaultTimeout(requestTimeout), jetstream.WithPublishAsyncTimeout(requestTimeout)}
	var err error
	if c.domain == "" {
		c.js, err = jetstream.New(c.nats, options...)
	} else {
		c.js, err = jetstream.NewWithDomain(c.nats, c.domain, options...)
	}
	if err != nil {
		return err
	}

	c.account, err = c.js.AccountInfo(ctx)
	absent := errors.Is(err, jetstream.ErrJetStreamNotEnabled)
	disabled := errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
	switch {
	case err == nil:
		return nil
	case absent && c.domain != "":
		return fmt.Errorf("no JetStream answers in the domain %q; check Server.Domain, and that a leaf node is connected to its hub", c.domain)
	case disabled && (hasJetStream || c.domain != ""):
		return errors.New("JetStream is not enabled for this user's account; enable it in the account's settings, or name a hub's domain with Server.Domain")
	case absent || disabled:
		return errors.New("it runs no JetStream; if it is a leaf node, name its hub's domain with Server.Domain, and otherwise start it with: nats-server -js")
	}
	return fmt.Errorf("asking for JetStream: %w", c.explain(err))
}

// predatesMetadata reports whether a server's version is before 2.10.
func predatesMetadata(release string) bool {
	var major, minor int
	_, err := fmt.Sscanf(release, "%d.%d", &major, &minor)
	return err == nil && (major < 2 || major == 2 && minor < 10)
}
