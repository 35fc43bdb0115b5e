package blocklist_test

import (
	"fmt"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/frontier/blocklist"
)

func ExampleLoad() {
	policy := frontier.NewPolicy()
	policy.Allow(frontier.Range{Kind: frontier.Private})
	warnings, err := blocklist.Load(policy, "testdata/example.p2p")
	fmt.Println(policy.Rules().Deny, warnings, err)
	// Output: [10.1.0.0/16] [] <nil>
}
