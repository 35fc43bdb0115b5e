package webmap

import "time"

// The limits on a [Summary].
const (
	MaxLinks     = 10_000  // linked domains
	MaxURLs      = 3       // kept for each of them
	MaxURLLength = 2048    // in bytes; a longer link counts, but is neither kept nor followed
	MaxDetail    = 300     // in bytes
	MaxCount     = 1 << 30 // of pages, or of links to one domain
)

// What a [Job] gets for a limit that it leaves at zero.
const (
	defaultPages = 100
	defaultTime  = 5 * time.Minute
)

// The limits on a job.
const (
	maxPageBytes       = 4 << 20 // after inflating
	maxJobBytes        = 1 << 30
	maxHeaderBytes     = 64 << 10
	maxRedirects       = 10
	maxRobotsRedirects = 5      // RFC 9309, 2.3.1.2
	maxOrigins         = 64     // schemes, hosts and ports within the domain
	spareURLs          = 10_000 // known within the domain, beyond the page limit
	maxTime            = 24 * time.Hour

	// Redirects, errors and other files are not pages, so they need a bound too.
	requestsPerPage = 10
	spareRequests   = 200
	maxRefusals     = 20 // in a row; a site that turns so many down has shut us out

	connectTimeout = 10 * time.Second // and as long again for TLS
	requestTimeout = 30 * time.Second // to the end of the body

	maxBackOffs    = 3 // waits for a Retry-After
	maxBackOff     = time.Minute
	maxCookieBytes = 128 << 10 // then the job forgets them all
)

// The limits on parsing a page count work, so that a slow machine finds the same links.
const (
	maxHrefLength = 8 * MaxURLLength
	maxAttributes = 1024     // of one tag
	maxURLWork    = 32 << 20 // about the bytes of all references, each with its base
)

// timeLimit is the detail of a job whose time ran out.
const timeLimit = "time limit"
