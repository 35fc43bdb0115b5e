package webmap_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/webmap"
)

func numbered(format string, n int) (hrefs []string) {
	for i := range n {
		hrefs = append(hrefs, fmt.Sprintf(format, i))
	}
	return hrefs
}

func TestPagesAreReadBeforeOtherFiles(t *testing.T) {
	among := func(format string) http.HandlerFunc { return page(append(numbered(format, 50), "/stockists")...) }
	for name, c := range map[string]struct {
		root   http.HandlerFunc
		wasted int // requests, to learn that such URLs are no pages
	}{
		"a gallery":         {sample(t, "gallery.html"), 0},
		"sized pictures":    {among("/%d/a.JPG?w=9"), 0},
		"another extension": {among("/%d/part.stl9"), 1},
		"a folder":          {among("/media/%d"), 1},
		"a script":          {among("/get.php?id=%d"), 1},
	} {
		w := newWeb(t, routes{"a.test/": c.root, "a.test/stockists": page("//b.test"), "": file("image/png", "PNG")})
		wantSummary(t, w.index(t, "http://a.test"), "indexed 2 b.test=1", "")
		if at := slices.Index(w.requests(), "a.test/stockists"); at != 2+c.wasted {
			t.Errorf("%s: the page came after %d requests", name, at)
		}
	}
}

func TestAPageWithAPicturesNameIsStillRead(t *testing.T) {
	w := newWeb(t, routes{"a.test/": page("/wiki/File:a.png"), "": page("//b.test")})
	wantSummary(t, w.index(t, "http://a.test"), "indexed 2 b.test=1", "")
}

func TestASiteThatShutsUsOutIsGivenUp(t *testing.T) {
	for name, wall := range map[string]http.HandlerFunc{
		"403": sample(t, "wall-403.http"), "401": status(401), "500": status(500),
		"a hang-up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		w := newWeb(t, routes{"a.test/": page(append(numbered("/in/%d", 400), "/open")...), "a.test/open": page("//b.test"), "": wall})
		s := w.index(t, "http://a.test")
		wantSummary(t, s, "indexed 2 b.test=1", "gave up after 20 requests in a row failed")
		if len(w.requests()) > 30 || !s.CutShort() {
			t.Errorf("%s: %d requests, and %+v", name, len(w.requests()), s)
		}
	}
}

func TestBrokenLinksAndScatteredRefusalsAreNoWall(t *testing.T) {
	for name, inner := range map[string]http.HandlerFunc{
		"broken links": status(404),
		"one page in ten is open": func(out http.ResponseWriter, r *http.Request) {
			if !strings.HasSuffix(r.URL.Path, "0") {
				out.WriteHeader(http.StatusForbidden)
			}
		},
	} {
		w := newWeb(t, routes{"a.test/": page(numbered("/%d", 60)...), "": inner})
		if s := w.index(t, "http://a.test"); len(w.requests()) != 62 {
			t.Errorf("%s: %d requests, and %+v", name, len(w.requests()), s)
		}
	}
}

func TestAWallSaysNothingOfASitesLinks(t *testing.T) {
	for name, wall := range map[string]http.HandlerFunc{
		"a challenge": sample(t, "rescan-challenge.http"),
		"nofollow":    file("text/html", `<meta name=robots content="noindex,nofollow"><h1>One moment</h1>`),
		"nothing":     status(200),
	} {
		for _, root := range []http.HandlerFunc{wall, page("//b.test", "/in")} {
			if s := newWeb(t, routes{"a.test/": root, "": wall}).index(t, "http://a.test"); s.Conclusive() {
				t.Errorf("%s: %+v is conclusive", name, s)
			}
		}
	}
	for _, s := range []webmap.Summary{
		newWeb(t, routes{"a.test/": file("text/html", "We link to nobody now.")}).index(t, "http://a.test"),
		{Status: webmap.Indexed, Detail: "note: waited 7s for Retry-After; note: read with --lax-tls, past this; and that"},
	} {
		if !s.Conclusive() {
			t.Errorf("%+v is not conclusive", s)
		}
	}
}
