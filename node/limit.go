package node

// Limit names what held a crawl back. It is "" if nothing did.
type Limit string

// The limits.
const (
	LimitTime        Limit = "time"
	LimitSockets     Limit = "sockets"
	LimitDescriptors Limit = "descriptors"
	LimitRate        Limit = "rate"
	LimitPerIP       Limit = "per_ip"
	LimitRest        Limit = "rest" // of nodes that were visited lately
	LimitShortage    Limit = "local_shortage"
	LimitMaxNodes    Limit = "max_nodes"
	LimitCPU         Limit = "cpu"
	LimitDisk        Limit = "disk"
	LimitOutput      Limit = "output" // an observer, such as the reader of a stream
	LimitOutage      Limit = "outage"
	LimitLoss        Limit = "loss" // of connections on the way
	LimitWorkers     Limit = "workers"

	// The budgets that visits share.
	LimitHandshakeMemory Limit = "handshake_memory"
	LimitListMemory      Limit = "list_memory"
	LimitDecoders        Limit = "decoders"
	LimitThroughput      Limit = "throughput" // more lists at once would only slow each other
)
