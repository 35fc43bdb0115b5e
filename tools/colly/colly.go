package main

import (
	"net/http"
	"net/url"

	"github.com/gocolly/colly/v2"
	"golang.org/x/net/publicsuffix"
)

// collyReaders sets colly up at its best: a synchronous collector for each
// worker, one pool of connections large enough for all, and no cookies. A set of
// its own spares it Visit's second parse of each repeated link.
func collyReaders(proxy *url.URL, jobs int) func() reader {
	transport := &http.Transport{Proxy: http.ProxyURL(proxy), MaxIdleConnsPerHost: jobs}
	return func() reader {
		var (
			domain string
			found  site
			queue  []string
			seen   = map[string]bool{}
		)
		c := colly.NewCollector(colly.UserAgent(agent))
		c.IgnoreRobotsTxt = false
		c.WithTransport(transport)
		c.DisableCookies()
		c.OnResponse(func(r *colly.Response) {
			found.pages++
			seen[r.Request.URL.String()] = true
		})
		c.OnHTML("a[href]", func(e *colly.HTMLElement) {
			link := e.Request.AbsoluteURL(e.Attr("href"))
			if seen[link] {
				return
			}
			u, err := url.Parse(link)
			if err != nil || u.Scheme != "http" && u.Scheme != "https" {
				return
			}
			switch to, err := publicsuffix.EffectiveTLDPlusOne(u.Hostname()); {
			case err != nil:
			case to != domain:
				found.links[to]++
			default:
				u.Fragment = ""
				if page := u.String(); !seen[page] {
					seen[page] = true
					queue = append(queue, page)
				}
				seen[link] = true
			}
		})
		return func(name string) site {
			domain = name
			found = site{links: map[string]int{}}
			queue = []string{"http://" + name + "/"}
			clear(seen)
			for len(queue) > 0 {
				next := queue[0]
				queue = queue[1:]
				_ = c.Visit(next) // a page that is wrongly missed shows against the truth
			}
			return found
		}
	}
}
