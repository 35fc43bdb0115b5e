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
	nodes     int
	live      *Live
	separator string
}

func newJSONLayout(out *bufio.Writer, options Options) *jsonLayout {
	fmt.Fprint(out, "{")
	if !options.Summary {
		fmt.Fprint(out, `"nodes": [`)
	}
	return &jsonLayout{out: out, hasNodes: !options.Summary, live: options.Live}
}

func (l *jsonLayout) node(n *nodeReport) {
	encoded, _ := json.Marshal(n) // none of its values can fail
	fmt.Fprintf(l.out, "%s\n%s", l.separator, encoded)
	l.separator = ","
	l.nodes++
}

func (l *jsonLayout) end(s *summary) error {
	if l.hasNodes {
		fmt.Fprint(l.out, "\n],\n")
	}
	if l.live != nil {
		fmt.Fprintf(l.out, "\"watching\": %t,\n\"nodes_omitted\": %d,\n", l.live.Trouble == "", s.Nodes-l.nodes)
	}
	rounds, _ := json.Marshal(s.rounds)
	figures, err := json.Marshal(s)
	fmt.Fprintf(l.out, "\"rounds\": %s,\n\"summary\": %s}\n", rounds, figures)
	return err
}
