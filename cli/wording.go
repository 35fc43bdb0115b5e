package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/store"
)

// nameFlags puts flags in place of the library's names for its settings.
func nameFlags(sentence string) string {
	var pairs []string
	for _, name := range []struct{ library, flag string }{ // a name comes before any that it begins with
		{"Config.ConnectTimeout", "--connect-timeout"},
		{"Config.Contact", "--contact"},
		{"Config.Engine=cluster", "--nats"},
		{"Config.Engine", "--engine"},
		{"Config.KeepFiles", "--keep-files"},
		{"Config.KeepHeaders", "--keep-headers"},
		{"Config.MaxNodes", "--max-nodes"},
		{"Config.Network", "--network"},
		{"Config.NoRest", "--no-rest"},
		{"Config.Patience", "--patience"},
		{"Config.PerIP", "--per-ip"},
		{"Config.Rate", "--rate"},
		{"Config.SkipLeaves", "--skip-leaves"},
		{"Config.Sockets", "--sockets"},
		{"Config.Source", "--source"},
		{"Config.Store", "--db"},
		{"Config.Timeout", "--timeout"},
		{"Config.Time", "--time"},
		{"Config.UDP", "--udp"},
		{"Finder.Timeout", "--timeout"},
		{"Options.Full", "--full"},
		{"Options.Summary", "--summary"},
		{"Rules.Allow", "--allow"},
		{"Rules.Deny", "--deny"},
		{"Server.Cert", "--tls-cert"},
		{"Server.Creds", "--creds"},
		{"Server.Domain", "--js-domain"},
		{"Server.Insecure", "--insecure"},
		{"Server.Key", "--tls-key"},
		{"Server.NKey", "--nkey"},
		{"Server.Password", "--password"},
		{"Server.URL", "--nats"},
		{"Server.User", "--user"},
		{"a resumed run with Store.Retry", "--resume --retry"},
		{"a resumed run", "--resume"},
		{"report.NewStream", "--format jsonl"},
	} {
		pairs = append(pairs, name.library+"=", name.flag+" ", name.library, name.flag)
	}
	return strings.NewReplacer(pairs...).Replace(sentence)
}

// networkFlag returns the words, and a space, with which a command chooses the network.
func networkFlag(network string) string {
	if network == crawl.Gnutella {
		return ""
	}
	return "--network " + network + " "
}

// createStore opens a new file for a crawl.
func createStore(path string) (*store.Store, error) {
	db, err := store.Open(path, false)
	if errors.Is(err, sqlitefile.ErrExists) {
		return nil, fmt.Errorf("%w; name a new file, or carry on with it: netcrawl crawl --db %s --resume", errors.Unwrap(err), path)
	}
	return db, err
}
