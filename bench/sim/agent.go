package sim

// An agent is a servent's product and version.
type agent uint8

const (
	limeWire5 agent = iota
	limeWire4
	frostWire
	wireShare
	shareaza
	g2cd
	gtkGnutella12 // the agents from here on speak gtk-gnutella's dialect
	gtkGnutella11

	agentCount
)

// String ends its comment with the word by which a report knows a simulated network.
func (a agent) String() string {
	switch a {
	case limeWire5:
		return "LimeWire/5.6.2 (simulated)"
	case limeWire4:
		return "LimeWire/4.18.8 (simulated)"
	case frostWire:
		return "FrostWire/4.21.8 (simulated)"
	case wireShare:
		return "WireShare/6.0.2 (simulated)"
	case shareaza:
		return "Shareaza 2.7.10.2 (simulated)"
	case g2cd:
		return "Go2CDaemon 0.0.00.11 (simulated)"
	case gtkGnutella12:
		return "gtk-gnutella/1.2.3 (2024-03-03; Topless; simulated)"
	}
	return "gtk-gnutella/1.1.15 (2019-07-14; GTK2; simulated)"
}

// gtk reports whether a speaks gtk-gnutella's dialect and not LimeWire's.
func (a agent) gtk() bool { return a >= gtkGnutella12 }

// agentOdds returns each agent's share, in percent.
func agentOdds() odds[agent] {
	return odds[agent]{}.
		with(42, limeWire5).
		with(27, gtkGnutella12).
		with(14, limeWire4).
		with(9, wireShare).
		with(5, frostWire).
		with(3, gtkGnutella11)
}
