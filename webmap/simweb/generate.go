package simweb

import (
	"math"
	"math/rand/v2"
	"strings"
	"sync/atomic"

	"github.com/netcrawl/netcrawl/webmap"
)

// kind is how a site treats crawlers.
type kind uint8

const (
	open        kind = iota // no robots.txt
	guarded                 // robots.txt forbids privateDir
	closed                  // robots.txt forbids everything
	unavailable             // 503 for everything, robots.txt too
	broken                  // no robots.txt, and 500 for the rest
	empty                   // 404 for everything
)

func (k kind) status() webmap.Status {
	switch k {
	case open, guarded:
		return webmap.Indexed
	case closed, unavailable:
		return webmap.RobotsDenied
	default:
		return webmap.HTTPError
	}
}

type site struct {
	name  string
	kind  kind
	www   bool   // the bare name redirects to www
	pages []page // the root first; only those a crawler may read
}

type page struct {
	path   string
	seed   uint64  // of its text and layout
	links  []*site // one for each <a> to another domain
	served atomic.Bool
}

// topic is a cluster of sites that mostly link to each other.
type topic struct {
	suffix   string
	readable []*site
	// tickets holds a site once for each of its in-links, so that a uniform
	// draw favours the popular and in-links get a heavy tail.
	tickets []*site
}

type generator struct {
	*rand.Rand
	topics []topic
	names  map[string]bool
}

// generate returns the sites, and the text from which their pages are cut.
func generate(domains int, seed uint64) ([]site, string) {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0)), names: make(map[string]bool, domains)}
	g.topics = make([]topic, 1+int(math.Cbrt(float64(domains))))
	for i := range g.topics {
		g.topics[i].suffix = g.word(1)
	}
	sites := make([]site, domains)
	for i := range sites {
		// Squaring makes some topics much larger than others.
		home := &g.topics[int(math.Pow(g.Float64(), 2)*float64(len(g.topics)))]
		s := &sites[i]
		g.build(s, home, i < len(g.topics))
		if i > 0 {
			g.connect(s, home, &sites[0])
		}
		home.tickets = append(home.tickets, s)
		if len(s.pages) > 0 {
			home.readable = append(home.readable, s)
		}
	}
	return sites, g.prose()
}

// build names a site and gives it pages. Founders are always readable.
func (g *generator) build(s *site, home *topic, founder bool) {
	for syllables := 2; s.name == "" || g.names[s.name]; syllables++ {
		s.name = g.word(syllables) + home.suffix + ".test"
	}
	g.names[s.name] = true
	s.www = g.IntN(5) == 0
	switch roll := g.IntN(100); {
	case roll < 40:
		s.kind = guarded
	case roll < 94 || founder:
		s.kind = open
	case roll < 97:
		s.kind = closed
	default:
		s.kind = unavailable + kind(roll-97)
	}
	if s.kind.status() != webmap.Indexed {
		return
	}
	section := "/" + g.word(2) + "/"
	s.pages = make([]page, min(1+int(g.ExpFloat64()*3.7), MaxPages))
	for i := range s.pages {
		p := &s.pages[i]
		p.seed = g.Uint64()
		switch slug := g.word(2) + "-" + string(rune('a'+i)); {
		case i == 0:
			p.path = "/"
		case i == 2:
			p.path = section
		case i%2 == 1:
			p.path = "/" + slug + ".html"
		default:
			p.path = section + slug
		}
	}
}

// connect makes an older site link to s, so that s can be discovered, and
// links s to older sites, nearly all in its own topic.
func (g *generator) connect(s *site, home *topic, first *site) {
	parent := first
	if len(home.readable) > 0 {
		parent = pick(g.Rand, home.readable)
	}
	g.link(parent, s)
	if len(s.pages) == 0 {
		return
	}
	for range 1 + g.IntN(len(s.pages)+2) {
		t := home
		if g.IntN(16) == 0 {
			t = &g.topics[g.IntN(len(g.topics))]
		}
		if len(t.tickets) == 0 {
			continue
		}
		to := pick(g.Rand, t.tickets)
		t.tickets = append(t.tickets, to)
		for range 1 + g.IntN(3) {
			g.link(s, to)
		}
	}
}

func (g *generator) link(from, to *site) {
	p := &from.pages[g.IntN(len(from.pages))]
	p.links = append(p.links, to)
}

func (g *generator) word(syllables int) string {
	const consonants, vowels = "bdfghklmnprstvz", "aeiou"
	var word []byte
	for range syllables {
		word = append(word, consonants[g.IntN(len(consonants))], vowels[g.IntN(len(vowels))])
	}
	return string(word)
}

func (g *generator) prose() string {
	var b strings.Builder
	for b.Len() < 64<<10 {
		b.WriteString(g.word(1 + g.IntN(4)))
		b.WriteString(pick(g.Rand, []string{" ", " ", " ", " ", " ", " ", ", ", ". "}))
	}
	return b.String()
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }
