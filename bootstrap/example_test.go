package bootstrap_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/netcrawl/netcrawl/bootstrap"
	"github.com/netcrawl/netcrawl/frontier"
)

func ExampleSeeds() {
	cache := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "H|127.1.0.1:6346|60\nH|127.1.0.2:6346|90\n")
	}))
	defer cache.Close()

	policy := frontier.NewPolicy()
	seeds, err := bootstrap.Seeds(context.Background(), policy, cache.URL)
	fmt.Println(seeds, err) // for crawl.Config{Seeds: seeds, Policy: policy}
	// Output: [[127.1.0.1:6346] [127.1.0.2:6346]] <nil>
}
