package workqueue

import (
	"net/url"
	"strings"

	"github.com/netcrawl/netcrawl/internal/loopback"
	"github.com/netcrawl/netcrawl/internal/misuse"
)

// servers are the URLs of Server.URL. They may hold logins, so show them only with String.
type servers []*url.URL

// parseServers splits a list as the client does. It refuses one in which part of a
// login would be taken for a host, and so be looked up and shown. Its error quotes nothing.
func parseServers(list string) (servers, error) {
	malformed := misuse.Errorf("Server.URL is not a URL, or a list of them; write each as nats://127.0.0.1:4222, and give a login with Server.User and Server.Password")
	var parsed servers
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		if !strings.Contains(item, "://") {
			if len(parsed) > 0 && strings.Contains(item, "@") { // the rest of a password with a comma
				return nil, malformed
			}
			item = "nats://" + item
		}
		u, err := url.Parse(item)
		if err != nil || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return nil, malformed
		}
		parsed = append(parsed, u)
	}
	if len(parsed) == 0 {
		return nil, malformed
	}
	return parsed, nil
}

// remote returns those that are not on loopback.
func (s servers) remote() (remote servers) {
	for _, u := range s {
		if !loopback.Is(u.Hostname()) {
			remote = append(remote, u)
		}
	}
	return remote
}

// String leaves out users, passwords and tokens.
func (s servers) String() string {
	shown := make([]string, len(s))
	for i, u := range s {
		shown[i] = u.Scheme + "://" + u.Host + u.EscapedPath()
	}
	return strings.Join(shown, ",")
}
