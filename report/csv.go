package report

import (
	"encoding/csv"
	"strconv"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// writeCSV writes one table: the nodes, or else the summary.
func (o *output) writeCSV() {
	w := csv.NewWriter(o.Writer)
	defer w.Flush()
	if o.options.Summary {
		_ = w.WriteAll(o.summarize(false).records())
		return
	}
	record := []string{"addr", "agent", "status", "reason", "code", "role", "transport", "peers", "leaves"}
	if o.options.Full {
		record = append(record, "files_status", "files_reason", "files_count", "files_bytes", "files_pong_count")
	}
	if len(o.workers.names) > 1 {
		record = append(record, "worker")
	}
	if o.places != nil {
		record = append(record, "country", "asn", "as_name", "hostname")
	}
	record = append(record, "live_since", "detail", "same_as")
	if o.hasHeaders {
		record = append(record, "headers")
	}
	_ = w.Write(record)
	for _, id := range o.sorted {
		record = o.appendRecord(record[:0], id)
		if len(o.workers.names) > 1 {
			record = append(record, text.Cell(o.workers.names[o.row(id).worker]))
		}
		if p := o.place(id); o.places != nil {
			record = append(record, text.Cell(p.Country), known(uint64(p.ASN), p.ASN != 0), text.Cell(p.ASName), text.Cell(p.Hostname))
		}
		record = append(record, o.row(id).liveSince.String(), text.Cell(o.remarks(id).Detail), spell(o.sameAs(id)))
		if o.hasHeaders {
			record = append(record, text.Cell(o.headers(id).Object()))
		}
		_ = w.Write(record)
	}
}

func (o *output) appendRecord(record []string, id node.ID) []string {
	r := o.row(id)
	peers, leaves := o.neighbours(id)
	record = append(record,
		o.index.Addr(id).String(), text.Cell(o.agents.names[r.agent]), r.outcome.Status().String(), r.outcome.Reason(),
		known(uint64(r.code), r.code != 0), r.role().String(), r.transport.String(),
		o.addrsCell(peers), o.addrsCell(leaves))
	if s := o.share(o.shareSource(id)); s != nil {
		return append(record, s.Outcome.Status().String(), s.Outcome.Reason(),
			known(uint64(s.count), s.hasCount()), known(s.bytes, s.hasCount()), known(uint64(s.PongCount), s.HasPongCount))
	}
	if o.options.Full {
		return append(record, "", "", "", "", "")
	}
	return record
}

func (o *output) addrsCell(ids []node.ID) string {
	var buffer [1024]byte
	return string(o.appendAddrs(buffer[:0], ids, " "))
}

// known returns n as a cell, which is empty if n is not known.
func known(n uint64, ok bool) string {
	if !ok {
		return ""
	}
	return strconv.FormatUint(n, 10)
}

// records returns the summary with one figure a row. Only counts of nodes have a rate.
func (s *Summary) records() [][]string {
	records := [][]string{{"group", "name", "value", "rate"}}
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	add := func(group, name string, value float64) {
		records = append(records, []string{group, text.Cell(name), number(value), ""})
	}
	addNodes := func(group, name string, f Figure) {
		records = append(records, []string{group, text.Cell(name), strconv.Itoa(f.Count), number(f.Rate)})
	}
	addNodes("crawl", "discovered", s.figure(s.Discovered))
	addNodes("crawl", "answered", s.figure(s.Answered))
	add("crawl", "distinct_ips", float64(s.DistinctIPs))
	add("crawl", "seconds", s.Seconds)
	add("crawl", "servents", float64(s.Servents))
	for _, line := range s.classLines() {
		if line.reason == "" {
			addNodes("status", line.status, line.Figure)
		} else {
			addNodes(line.status, line.reason, line.Figure)
		}
	}
	for _, a := range s.Agents {
		addNodes("agent", a.Agent, s.figure(a.Count))
	}
	for _, v := range s.Vendors {
		addNodes("vendor", v.Vendor, s.figure(v.Count))
	}
	for _, c := range s.Countries {
		addNodes("country", c.Country, s.figure(c.Count))
	}
	for _, as := range s.Networks {
		addNodes("asn", known(uint64(as.ASN), true), s.figure(as.Count))
	}
	f := s.Files
	if f == nil {
		return records
	}
	add("files", "nodes", float64(f.Nodes))
	add("files", "count", float64(f.Count))
	add("files", "bytes", f.Bytes)
	add("files", "per_node_mean", f.PerNodeMean)
	add("files", "per_node_median", f.PerNodeMedian)
	add("files", "per_node_max", float64(f.PerNodeMax))
	add("files", "empty_share", f.EmptyShare)
	add("files", "size_mean", f.SizeMean)
	add("files", keySizeMedian, float64(f.SizeMedian))
	add("files", "size_min", float64(f.SizeMin))
	add("files", "size_max", float64(f.SizeMax))
	add("files", "no_extension", float64(f.NoExtension))
	add("pongs", "nodes", float64(f.Pongs.Nodes))
	add("pongs", "count", float64(f.Pongs.Count))
	for _, e := range f.TopExtensions {
		add(keyTopExtensions, e.Extension, float64(e.Count))
	}
	for _, r := range f.MostReplicated {
		add(keyMostReplicated, r.SHA1.String(), float64(r.Nodes))
	}
	for _, key := range f.Approximate {
		add("approximate", key, 1)
	}
	return records
}
