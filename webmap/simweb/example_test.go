package simweb_test

import (
	"fmt"
	"log"
	"net/http"
	"net/url"

	"github.com/netcrawl/netcrawl/webmap/simweb"
)

func Example() {
	web, err := simweb.Start(simweb.Config{Domains: 100, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	defer web.Close()

	proxy := &url.URL{Scheme: "http", Host: web.Addr().String()}
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
	response, err := client.Get(web.Start())
	if err != nil {
		fmt.Println(err)
		return
	}
	defer response.Body.Close()
	fmt.Println(response.Status, web.Stats().Pages)
	// Output: 200 OK 1
}
