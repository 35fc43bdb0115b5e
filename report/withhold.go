package report

import "regexp"

// withhold takes the addresses and host names out of a sentence, if only a summary
// is written. Failures and notes are stored as text, so they are found by their shape.
func (o Options) withhold(sentence string) string {
	if !o.Summary {
		return sentence
	}
	const (
		ipv4     = `\d+\.\d+\.\d+\.\d+`
		ipv6     = `::|([0-9a-f]+:){7}`
		name     = `[\pL\d]\.\pL\pL`
		withPort = `\pL\d*:\d`
		rest     = `[^\s"',;()]*` // of the word
	)
	address := regexp.MustCompile(`(?i)` + rest + `(` + ipv4 + `|` + ipv6 + `|` + name + `|` + withPort + `)(` + rest + `[\w\]/])?`)
	setting := regexp.MustCompile(`^(Config|Options|Rules|Store|report)(\.[A-Z][A-Za-z]+)+(=\w+)?$`) // which looks like a host name
	return address.ReplaceAllStringFunc(sentence, func(word string) string {
		if setting.MatchString(word) {
			return word
		}
		return "(withheld)"
	})
}
