package bootstrap

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/gnutella/g2"
)

const (
	// publicWord stands for the built-in caches, but only as an argument of its own: a list may be a stranger's.
	publicWord = "public"
	// publicDate is when other projects reported the built-in caches alive. We have contacted none of them.
	publicDate = "November 2026"
	// waveSize is how many of them are asked at once. Volunteers run them.
	waveSize = 3
)

// publicCaches returns the built-in caches of a network.
func publicCaches(network string) (caches []Source) {
	both := []string{
		"http://bj.ddns.net/skulls/skulls.php",
		"http://cache.jayl.de/g2/gwc.php",
		"http://gweb.4octets.co.uk/skulls.php",
		"http://gweb4.4octets.co.uk/gwc.php",
		"http://rock.gwc.dyslexicfish.net:3709/",
		"http://skulls.gwc.dyslexicfish.net/skulls.php",
	}
	byNetwork := map[string][]string{
		gnutella.Name: slices.Concat(both, []string{"http://ghc4.gtkgnutella.com/list4", "uhc:2.uhc.gtk-gnutella.nl:4876"}),
		g2.Name:       slices.Concat(both, []string{"http://dkac.trillinux.org/dkac/dkac.php"}),
	}
	for _, address := range byNetwork[network] {
		cache, _ := parseSource(address) // a test counts those that are sound
		cache.network = network
		caches = append(caches, cache)
	}
	return caches
}

// askPublicCaches asks the built-in caches in waves, until some give hosts. The waves
// share the time up to ctx's deadline, so silent caches keep no other from being asked.
func (f Finder) askPublicCaches(ctx context.Context, network string) (hosts []netip.AddrPort, err error) {
	// A name may have changed hands, so it leads nowhere local, whatever else is allowed.
	onlyPublic := frontier.NewPolicy()
	onlyPublic.Allow(frontier.Range{Kind: frontier.Public})
	onlyPublic.Confine(f.Policy)
	f.Policy = onlyPublic

	caches := publicCaches(network)
	rand.Shuffle(len(caches), func(i, j int) { caches[i], caches[j] = caches[j], caches[i] })
	waves := slices.Collect(slices.Chunk(caches, waveSize))
	deadline, _ := ctx.Deadline()
	turn := time.Until(deadline) / time.Duration(len(waves)+1) // the last wave has two

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type answer struct {
		hosts []netip.AddrPort
		err   error
	}
	answers, pending := make(chan answer), 0
	take := func(a answer) {
		pending--
		hosts = append(hosts, a.hosts...)
		if err == nil {
			err = a.err
		}
	}
	for i := 0; i < len(waves) && len(hosts) == 0 && ctx.Err() == nil; i++ {
		for _, cache := range waves[i] {
			pending++
			go func() {
				hosts, err := f.askPublicCache(ctx, cache)
				answers <- answer{hosts, err}
			}()
		}
		for over := time.After(turn); pending > 0 && over != nil; {
			select {
			case a := <-answers:
				take(a)
			case <-over:
				over = nil
			}
		}
	}
	for pending > 0 {
		if len(hosts) > 0 {
			cancel()
		}
		take(<-answers)
	}
	if len(hosts) > 0 {
		return hosts, nil
	}
	return nil, fmt.Errorf("none of the %d caches in the list of %s gave a node; check this machine's connection, or name a node or a newer cache (the first to fail was %w)",
		len(caches), publicDate, err)
}

// askPublicCache returns those of a cache's hosts that may be dialled.
func (f Finder) askPublicCache(ctx context.Context, cache Source) (hosts []netip.AddrPort, err error) {
	ips, err := f.Network.Resolve(ctx, cache.host)
	if err == nil {
		hosts, err = f.hosts(ctx, cache, ips)
	}
	if err != nil {
		return nil, fmt.Errorf("%v: %v", cache, err) //nolint:errorlint // One cache's cause must not pass for the whole list's.
	}
	hosts = slices.DeleteFunc(hosts, func(host netip.AddrPort) bool { return !f.Policy.Allows(host.Addr()) })
	if len(hosts) == 0 {
		return nil, fmt.Errorf("%v: it knows no host that may be dialled", cache)
	}
	return hosts, nil
}
