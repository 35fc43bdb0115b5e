package simweb

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	robotsPath = "/robots.txt"
	privateDir = "/private/"
	// hiddenURL is on no site of the web, so a map that holds its domain has
	// followed something that it should not have.
	hiddenURL = "http://never-linked.test/"
)

func (w *Web) serve(out http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		http.Error(out, "the simulated web has no https", http.StatusNotImplemented)
		return
	}
	w.requests.Add(1)
	if w.delay > 0 {
		select {
		case <-time.After(w.delay):
		case <-r.Context().Done():
			return
		}
	}
	name, www := strings.CutPrefix(strings.ToLower(r.Host), "www.")
	s, path := w.byName[name], r.URL.Path
	if s == nil {
		http.Error(out, "no such site in the simulated web", http.StatusBadGateway)
		return
	}
	forbidden := s.forbids(path)
	if forbidden {
		w.forbidden.Add(1)
	}
	switch {
	case www != s.www:
		out.Header().Set("Location", "http://"+s.host()+r.URL.RequestURI())
		out.WriteHeader(http.StatusMovedPermanently)
	case s.kind == unavailable:
		http.Error(out, "down for maintenance", http.StatusServiceUnavailable)
	case path == robotsPath:
		s.serveRobots(out, r)
	case s.kind == broken:
		http.Error(out, "something went wrong", http.StatusInternalServerError)
	case forbidden:
		w.serveHTML(out, []byte(`<!DOCTYPE html><title>Private</title><a href="`+hiddenURL+`">Members only</a>`))
	default:
		w.servePage(out, r, s)
	}
}

func (s *site) host() string {
	if s.www {
		return "www." + s.name
	}
	return s.name
}

func (s *site) forbids(path string) bool {
	switch s.kind {
	case guarded:
		return strings.HasPrefix(path, privateDir)
	case closed, unavailable:
		return path != robotsPath
	default:
		return false
	}
}

func (s *site) serveRobots(out http.ResponseWriter, r *http.Request) {
	switch s.kind {
	case guarded:
		_, _ = io.WriteString(out, "User-agent: greedybot\nDisallow: /\n\nUser-agent: *\nDisallow: "+privateDir+"\n")
	case closed:
		_, _ = io.WriteString(out, "User-agent: *\nDisallow: /\n")
	default:
		http.NotFound(out, r)
	}
}

func (w *Web) servePage(out http.ResponseWriter, r *http.Request, s *site) {
	for i := range s.pages {
		if p := &s.pages[i]; p.path == r.URL.Path {
			if p.served.Swap(true) {
				w.repeats.Add(1)
			}
			w.serveHTML(out, render(s, p, w.prose))
			return
		}
	}
	http.NotFound(out, r)
}

func (w *Web) serveHTML(out http.ResponseWriter, body []byte) {
	w.pages.Add(1)
	out.Header().Set("Content-Type", "text/html; charset=utf-8")
	out.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = out.Write(body) // a crawler may hang up
}
