package sim

import "github.com/netcrawl/netcrawl/node"

// On Gnutella2 a node that lists does so by datagram, and these behaviours have another meaning.
const (
	noDatagrams  = ordinary    // accepts a handshake, and answers no datagram, as gtk-gnutella does
	onlyAcks     = tooFrequent // a g2cd hub that someone else has just crawled
	gnutellaOnly = shielded    // Shareaza, with Gnutella2 off
)

const gnutella2Type = "application/x-gnutella2"

// onGnutella2 returns what takes the place of a behaviour that the network lacks.
func onGnutella2(f behaviour, hub bool) behaviour {
	switch {
	case f == offline:
		return busy
	case f != banned && f != tooFrequent:
		return f
	case hub:
		return onlyAcks
	}
	return noDatagrams
}

func gnutella2Agent(f behaviour) agent {
	switch f {
	case noDatagrams:
		return gtkGnutella12
	case onlyAcks:
		return g2cd
	}
	return shareaza
}

func gnutella2Greeting(f behaviour) greeting {
	switch f {
	case lists, noDatagrams, onlyAcks:
		return greeting{code: 200, text: "OK", agent: true, role: true}
	case busy:
		return greeting{code: 503, text: "Maximum leaf connections reached", agent: true, role: true, hints: true}
	case gnutellaOnly:
		return greeting{code: 503, text: "Wrong Protocol", agent: true, late: true}
	}
	return greeting{}
}

// appendGnutella2Headers appends those that follow the agent.
func (w *world) appendGnutella2Headers(b []byte, i id, g greeting) []byte {
	if g.late {
		return b
	}
	b = appendHeader(appendHeader(b, "Content-Type", gnutella2Type), "Accept", gnutella2Type)
	if g.role && w.role(i) == node.Ultrapeer {
		b = append(b, "X-Ultrapeer: True\r\n"...)
	} else if g.role {
		b = append(b, "X-Ultrapeer: False\r\n"...)
	}
	if g.hints {
		const seen = " 2024-05-09T11:58Z"
		b = w.appendAddrs(b, i, "X-Try-Hubs: ", w.appendHints(nil, i), seen+",")
		b = append(b[:len(b)-len("\r\n")], seen+"\r\n"...)
	}
	return b
}

// correctForGnutella2 turns the truth of a handshake into that of a Gnutella2 visit.
func correctForGnutella2(r *node.Result, f behaviour) {
	switch f {
	case lists:
		r.Code, r.Transport = 0, node.UDP
	case onlyAcks:
		r.Remarks = nil
	}
}
