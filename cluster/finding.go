package cluster

import (
	"encoding/json"
	"errors"
	"net/netip"
	"slices"

	"github.com/netcrawl/netcrawl/node"
)

// What a worker's own limits let through. A result beyond them is refused.
const (
	maxText     = 1024 // an agent, a detail or a checkpoint
	maxFiles    = 250_000
	maxFileSize = 1 << 44
)

// JSON may spell a byte with six. Weights are set so that six times the
// greatest, with that of the others in its message, is within workqueue.MaxResult.
const (
	entryWeight = 32
	maxWeight   = 40 << 20
)

// nodeResults is a worker's message. Its keys are part of the protocol.
type nodeResults struct {
	Session  string     `json:"session"` // new each time that a worker joins a crawl
	Nodes    []finding  `json:"nodes,omitempty"`
	Doubtful float64    `json:"doubtful,omitempty"` // as in node.Audit, of the session so far
	Path     *pathState `json:"path,omitempty"`
}

// pathState is all that has happened to a session's path. It replaces any of a lower serial.
type pathState struct {
	Serial  int           `json:"serial"`
	Outages []node.Outage `json:"outages"`
	CutOff  bool          `json:"cut_off,omitempty"` // the last of them goes on
}

// caveats say how a finding falls short of a node's whole and final result, and what the audit made of it.
type caveats struct {
	Early    bool `json:"early,omitempty"`    // only its neighbours, while it is browsed
	Returned bool `json:"returned,omitempty"` // the worker leaves the visit, or the rest of it, to another
	Unproven bool `json:"unproven,omitempty"` // a failure, on a path that is not known to work

	Rechecked  bool `json:"rechecked,omitempty"`  // its first visit failed, and it was tried again
	Overturned bool `json:"overturned,omitempty"` // and that ended otherwise
}

// finding is a node.Result on the wire.
type finding struct {
	Addr netip.AddrPort `json:"addr"`
	caveats
	node.Row
	Peers  packed    `json:"peers,omitempty"`
	Leaves packed    `json:"leaves,omitempty"`
	Hints  packed    `json:"hints,omitempty"`
	Files  *fileList `json:"files,omitempty"`

	Named  packed   `json:"named,omitempty"`  // leaves
	Agents []string `json:"agents,omitempty"` // one for each of Named

	weight int // its size before encoding, roughly
}

type fileList struct {
	node.ShareRow
	List []node.File `json:"list,omitempty"`
}

// packed is a list of addresses, each a length byte, an IP and a little-endian
// port. As text they would be most of the coordinator's work.
type packed []byte

func pack(addrs []netip.AddrPort) packed {
	p := make([]byte, 0, 7*len(addrs))
	for _, addr := range addrs {
		p, _ = addr.AppendBinary(append(p, byte(addr.Addr().BitLen()/8+2))) // it cannot fail
	}
	return p
}

var errBeyondLimits = errors.New("it is malformed, or beyond a worker's limits")

func (p packed) appendTo(addrs []netip.AddrPort) ([]netip.AddrPort, error) {
	for len(p) > 0 {
		var addr netip.AddrPort
		n := int(p[0])
		if n >= len(p) || addr.UnmarshalBinary(p[1:1+n]) != nil || !node.IsAddr(addr) || len(addrs) == node.MaxListed {
			return addrs, errBeyondLimits
		}
		addrs, p = append(addrs, addr), p[1+n:]
	}
	return addrs, nil
}

func newFinding(r *node.Result, c caveats) finding {
	f := finding{Addr: r.Addr, caveats: c, Row: r.Row(), Peers: pack(r.Peers), Leaves: pack(r.Leaves), Hints: pack(r.Hints)}
	f.weight = entryWeight + len(f.Agent) + len(f.Detail) + len(f.Headers) + len(f.Peers) + len(f.Leaves) + len(f.Hints)
	named := make([]netip.AddrPort, len(r.LeafAgents))
	f.Agents = make([]string, len(r.LeafAgents))
	for i, leaf := range r.LeafAgents {
		named[i], f.Agents[i] = leaf.Addr, leaf.Agent
		f.weight += entryWeight + len(leaf.Agent)
	}
	f.Named = pack(named)
	if s := r.Share; s != nil {
		f.Files = &fileList{s.Row(), s.Files}
		for i, file := range s.Files {
			f.weight += entryWeight + len(file.Name)
			if f.weight > maxWeight {
				f.Files.Status, f.Files.Reason, f.Files.List = node.SharePartial.String(), node.ListTooLarge.Reason(), s.Files[:i]
				break
			}
		}
	}
	return f
}

// readResults returns nothing beside an error.
func readResults(data []byte) (nodeResults, error) {
	var message nodeResults
	if err := json.Unmarshal(data, &message); err != nil {
		return nodeResults{}, err
	}
	return message, nil
}

// findingReader turns findings back into results.
type findingReader struct {
	addrs      []netip.AddrPort // behind the lists of the result in hand
	leafAgents []node.LeafAgent // likewise
}

// each passes on a worker's results, up to the first bad one.
func (fr *findingReader) each(worker string, findings []finding, do func(*node.Result, caveats)) error {
	var (
		r   node.Result
		err error
	)
	for i := range findings {
		f := &findings[i]
		r, err = f.Result()
		r.Addr, r.Worker = f.Addr, worker
		if err := errors.Join(err, fr.readLeafAgents(f, &r), fr.readLists(f, &r), readFiles(f.Files, &r)); err != nil {
			return err
		}
		if !node.IsAddr(r.Addr) || max(len(f.Agent), len(f.Detail), len(f.Checkpoint)) > maxText {
			return errBeyondLimits
		}
		do(&r, f.caveats)
	}
	return nil
}

func (fr *findingReader) readLists(f *finding, r *node.Result) (err error) {
	var ends [3]int
	fr.addrs = fr.addrs[:0]
	for i, list := range [...]packed{f.Peers, f.Leaves, f.Hints} {
		if fr.addrs, err = list.appendTo(fr.addrs); err != nil {
			return err
		}
		ends[i] = len(fr.addrs)
	}
	r.Peers, r.Leaves, r.Hints = fr.addrs[:ends[0]], fr.addrs[ends[0]:ends[1]], fr.addrs[ends[1]:]
	return nil
}

// readLeafAgents borrows fr.addrs, and so comes before readLists.
func (fr *findingReader) readLeafAgents(f *finding, r *node.Result) (err error) {
	if fr.addrs, err = f.Named.appendTo(fr.addrs[:0]); err != nil || len(fr.addrs) != len(f.Agents) {
		return errBeyondLimits
	}
	fr.leafAgents = fr.leafAgents[:0]
	for i, agent := range f.Agents {
		if agent == "" || len(agent) > maxText {
			return errBeyondLimits
		}
		fr.leafAgents = append(fr.leafAgents, node.LeafAgent{Addr: fr.addrs[i], Agent: agent})
		r.LeafAgents = fr.leafAgents
	}
	return nil
}

func readFiles(list *fileList, r *node.Result) (err error) {
	if list == nil {
		return nil
	}
	if len(list.List) > maxFiles || slices.ContainsFunc(list.List, func(f node.File) bool { return f.Size > maxFileSize }) {
		return errBeyondLimits
	}
	r.Share, err = list.Share(list.List)
	return err
}
