package store_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

func Example() {
	network, err := sim.Start(sim.Config{Profile: sim.Instant, Nodes: 100})
	check(err)
	defer network.Close()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "crawl.db")

	db, err := store.Open(path, false)
	check(err)
	defer db.Close()
	_, err = crawl.Run(context.Background(), crawl.Config{Seeds: []crawl.Seed{{network.Bootstrap()}}, Store: db})
	check(err)

	record, err := store.Read(path, report.Options{})
	check(err)
	fmt.Println(record.Summary().Answered, "nodes answered")
	// Output: 100 nodes answered
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
