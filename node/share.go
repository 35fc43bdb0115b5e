package node

import (
	"encoding/base32"
	"fmt"
	"strings"
)

// Share is what a full crawl learnt of one node's files.
type Share struct {
	Outcome ShareOutcome
	Code    uint16 // of the HTTP reply; 0 without one
	Files   []File // all of them if the status is ShareListed, some if SharePartial

	// PongCount is the number of files that the node announced in a pong.
	// It is recorded only where the whole list could not be had.
	PongCount    uint32
	HasPongCount bool
}

// Interrupted reports whether the crawl's end cut the browse short. s may be nil.
func (s *Share) Interrupted() bool {
	return s != nil && (s.Outcome == ListInterrupted || s.Outcome == BrowseInterrupted)
}

// File is one entry of a node's file list.
type File struct {
	Name string `json:"name"` // valid UTF-8, but a stranger's text
	Size uint64 `json:"size"`
	SHA1 SHA1   `json:"sha1,omitzero"`
}

// SHA1 is a file's hash. It is zero if the node gave none.
type SHA1 [20]byte

// String returns the hash in base 32, as Gnutella writes it, or "" for zero.
func (h SHA1) String() string {
	if h == (SHA1{}) {
		return ""
	}
	return base32.StdEncoding.EncodeToString(h[:])
}

// MarshalText implements encoding.TextMarshaler.
func (h SHA1) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText reads what String returns.
func (h *SHA1) UnmarshalText(text []byte) error {
	raw, err := base32.StdEncoding.AppendDecode(nil, text)
	if err != nil || len(raw) != 0 && len(raw) != len(h) {
		return fmt.Errorf("%.40q is not a SHA-1 in base 32", text)
	}
	*h = SHA1{}
	copy(h[:], raw)
	return nil
}

// Extension returns what follows the name's last dot, in lower case. It is ""
// if that dot begins or ends the name, or if what follows reads as prose: it
// holds a space or is over 16 bytes long.
func (f File) Extension() string {
	dot := strings.LastIndexByte(f.Name, '.')
	ext := f.Name[dot+1:]
	if dot <= 0 || len(ext) > 16 || strings.Contains(ext, " ") {
		return ""
	}
	return strings.ToLower(ext)
}

// ShareStatus tells how much of a node's file list is known.
type ShareStatus uint8

// The share statuses.
const (
	ShareListed  ShareStatus = iota // the whole list, which may be empty
	SharePartial                    // the list began and did not end
	ShareRefused                    // the node answered with an HTTP error
	ShareFailed                     // no list and no refusal
)

// String returns the status word, such as "listed".
func (s ShareStatus) String() string {
	return [...]string{"listed", "partial", "refused", "failed"}[s]
}

// ShareOutcome is a share status and its reason in one value.
type ShareOutcome uint8

// The share outcomes, grouped by status. Only their words are stored or sent.
const (
	ListWhole ShareOutcome = iota

	ListCut // the connection or the body ended first
	ListTimeout
	ListCorrupt
	ListTooLarge
	ListLocalLimit // this host could not take the rest in time
	ListInterrupted

	BrowseDisabled    // 403
	BrowseRateLimited // 429
	BrowseRejected    // any other code but 200

	BrowseConnect // the second connection could not be made
	BrowseTimeout
	BrowseClosed
	BrowseHTML // a 200 with a web page
	BrowseMalformed
	BrowseLocalLimit
	BrowseResting     // it was left out, since the node had one lately
	BrowseInterrupted // the greatest ShareOutcome
)

// Status returns the class that o belongs to.
func (o ShareOutcome) Status() ShareStatus {
	switch {
	case o == ListWhole:
		return ShareListed
	case o <= ListInterrupted:
		return SharePartial
	case o <= BrowseRejected:
		return ShareRefused
	}
	return ShareFailed
}

// Reason returns the reason word, or "" for [ListWhole].
func (o ShareOutcome) Reason() string {
	return [...]string{
		ListCut: "cut", ListTimeout: "timeout", ListCorrupt: "malformed", ListTooLarge: "too_large",
		ListLocalLimit: "local_limit", ListInterrupted: "interrupted",
		BrowseDisabled: "disabled", BrowseRateLimited: "rate_limited", BrowseRejected: "rejected",
		BrowseConnect: "connect", BrowseTimeout: "timeout", BrowseClosed: "closed", BrowseHTML: "html",
		BrowseMalformed: "malformed", BrowseLocalLimit: "local_limit", BrowseResting: "resting", BrowseInterrupted: "interrupted",
	}[o]
}

// String returns the status word, then any reason in brackets.
func (o ShareOutcome) String() string {
	if o == ListWhole {
		return o.Status().String()
	}
	return o.Status().String() + " (" + o.Reason() + ")"
}
