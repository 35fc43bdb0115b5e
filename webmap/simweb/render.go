package simweb

import (
	"math/rand/v2"
	"strings"
)

// renderer writes one page. Pages are made anew on each request, from their
// seeds, so that a large web takes little memory.
type renderer struct {
	*rand.Rand
	html  []byte
	prose string
	site  *site
	page  *page
}

func render(s *site, p *page, prose string) []byte {
	r := renderer{Rand: rand.New(rand.NewPCG(p.seed, 0)), prose: prose, site: s, page: p}
	const paragraphs, markup = 30, 7 << 10
	paragraph := 30 + r.IntN(700)
	r.html = make([]byte, 0, paragraphs*paragraph+markup)
	r.head()
	for i := range paragraphs {
		if i%5 == 0 {
			r.write(`<section class="entry"><h2 class="entry-title">`, r.text(24), `</h2><img src="/static/photo.jpg" alt="`, r.text(16), `" loading="lazy">`, "\n")
		}
		r.write(`<p class="entry-text">`, r.text(paragraph/2), " <em>", r.text(12), "</em> &amp; ")
		r.anchor(r.internal(&s.pages[r.IntN(len(s.pages))]), pick(r.Rand, []string{"", "", "#top", "#comments"}))
		r.write(r.text(paragraph/2), "</p>\n")
		if i%5 == 4 {
			r.write("</section>\n")
		}
	}
	r.write("</main>\n<aside><h2>Elsewhere</h2><ul>\n")
	for _, to := range p.links {
		r.write("<li>")
		r.external(to)
		r.write("</li>\n")
	}
	r.write("</ul></aside>\n<footer>")
	if s.kind == guarded {
		r.anchor(privateDir, "members.html")
	}
	r.anchor("mailto:hello@", s.name)
	r.write("&copy; ", s.name, "</footer>\n</body>\n</html>\n")
	return r.html
}

// head ends with a menu of every page, so that each is reachable from any
// other. Its mentions of hiddenURL look like links and are not.
func (r *renderer) head() {
	r.write(`<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>`, r.text(30), " | ", r.site.name, `</title>
<link rel="stylesheet" href="`+hiddenURL+`fonts.css">
<style>body{margin:0 auto;max-width:48rem;font:1rem/1.5 serif}nav li{display:inline}a:hover{color:#a33}</style>
<script>const banner = '<a href="`+hiddenURL+`">Sale</a>';</script>
</head>
<body id="top">
<!-- <a href="`+hiddenURL+`">Our old home</a> -->
<nav class="menu"><ul>
`)
	for i := range r.site.pages {
		r.write(`<li class="menu-item">`)
		r.anchor(r.internal(&r.site.pages[i]))
		r.write("</li>\n")
	}
	r.write("</ul></nav>\n<main>\n")
}

// internal spells a link within the site, in one of the ways that authors do.
func (r *renderer) internal(to *page) string {
	switch roll := r.IntN(10); {
	case roll == 0:
		return "http://" + r.site.host() + to.path
	case roll < 5:
		return to.path
	case strings.Count(r.page.path, "/") > 1:
		return ".." + to.path
	case to.path == "/":
		return "./"
	default:
		return to.path[1:]
	}
}

func (r *renderer) external(to *site) {
	path := "/"
	if len(to.pages) > 0 && r.IntN(3) == 0 {
		path = to.pages[r.IntN(len(to.pages))].path
	}
	r.anchor(pick(r.Rand, []string{"http://", "http://", "http://", "//"}), pick(r.Rand, []string{to.name, to.host()}), path)
}

func (r *renderer) anchor(href ...string) {
	r.write(`<a class="link" href="`)
	r.write(href...)
	r.write(`">`, r.text(14), "</a> ")
}

func (r *renderer) text(length int) string {
	return r.prose[r.IntN(len(r.prose)-length):][:length]
}

func (r *renderer) write(parts ...string) {
	for _, part := range parts {
		r.html = append(r.html, part...)
	}
}
