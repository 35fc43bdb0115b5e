package text

import (
	"regexp"
	"strings"
)

// userinfo is wider than a URL's own, since a password may be mistyped with a bare "/" or "@" in it.
var userinfo = regexp.MustCompile(`://(?:[^/\s]*|[^/\s]*:\d*[^\d/\s]\S*)@`)

// WithoutUserinfo takes the user and password, or the token, out of each URL in s.
func WithoutUserinfo(s string) string {
	if !strings.Contains(s, "@") { // as in nearly all of a list's million rows
		return s
	}
	return userinfo.ReplaceAllString(s, "://")
}
