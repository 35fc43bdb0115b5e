package trends

import (
	"bufio"
	"encoding/json"
	"fmt"
)

// jsonLayout writes one object, with a node to a line.
type jsonLayout struct {
	out       *bufio.Writer
	hasNodes  bool
	separator string
}

func newJSONLayout(out *bufio.Writer, summary bool) *jsonLayout {
	fmt.Fprint(out, "{")
	if !summary {
		fmt.Fprint(out, `"nodes": [`)
	}
	return &jsonLayout{out: out, hasNodes: !summary}
}

func (l *jsonLayout) node(n *nodeReport) {
	encoded, _ := json.Marshal(n) // none of its values can fail
	fmt.Fprintf(l.out, "%s\n%s", l.separator, encoded)
	l.separator = ","
}

func (l *jsonLayout) end(s *summary) error {
	if l.hasNodes {
		fmt.Fprint(l.out, "\n],\n")
	}
	rounds, _ := json.Marshal(s.rounds)
	figures, err := json.Marshal(s)
	fmt.Fprintf(l.out, "\"rounds\": %s,\n\"summary\": %s}\n", rounds, figures)
	return err
}
