package webmap

import (
	"cmp"
	"mime"
	"path"
	"strings"
)

// queue holds the URLs that a walk has still to visit. Those that are unlikely
// to be pages wait for the rest, so that a job's time goes to pages first.
type queue struct {
	fresh, later []location
	gavePage     map[string]bool // by shape, once a URL of it has been visited
}

func (q *queue) push(u location) { q.fresh = append(q.fresh, u) }

func (q *queue) empty() bool { return len(q.fresh)+len(q.later) == 0 }

func (q *queue) pop() (u location) {
	for len(q.fresh) > 0 {
		if u, q.fresh = q.fresh[0], q.fresh[1:]; q.promising(shape(u)) {
			return u
		}
		q.later = append(q.later, u)
	}
	u, q.later = q.later[0], q.later[1:]
	return u
}

func (q *queue) visited(u location, gavePage bool) {
	q.gavePage[shape(u)] = q.gavePage[shape(u)] || gavePage
}

func (q *queue) promising(shape string) bool {
	if gavePage, visited := q.gavePage[shape]; visited {
		return gavePage
	}
	return !isMedia(shape)
}

func isMedia(extension string) bool {
	kind, _, _ := strings.Cut(mime.TypeByExtension(extension), "/")
	return kind == "image" || kind == "audio" || kind == "video"
}

// shape is what the URLs of one sort of file share: their extension, or else their folder.
func shape(u location) string {
	file, _, queried := strings.Cut(u.path(), "?")
	if queried && !isMedia(path.Ext(file)) { // a script stands for a folder
		return file + "?"
	}
	return cmp.Or(path.Ext(file), path.Dir(strings.TrimSuffix(file, "/")))
}
