package anonymize

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/overlay"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/report/stats"
	"github.com/netcrawl/netcrawl/store"
)

// The nodes of a world that stand out. The first has all that is rare.
const (
	loner   = 0 // a LimeWire that lists the phantom, in place of its servent
	servent = 1
	phantom = 2
	four    = 3 // twins
	six     = 4

	worldNodes = 120
)

// world is an invented network, which puts something secret in every column that can hold one.
type world struct {
	*rand.Rand
	addrs    []netip.AddrPort
	files    []node.File
	settings engine.Settings
	secrets  []string // in every form
}

func newWorld(seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0))}
	for i := range worldNodes {
		w.addrs = append(w.addrs, netip.AddrPortFrom(w.ip(i%10 == six), uint16(1+w.IntN(65535))))
	}
	w.addrs[phantom] = netip.AddrPortFrom(w.addrs[servent].Addr(), w.addrs[servent].Port()%65535+1)
	for i := range 60 {
		file := node.File{Name: w.word() + []string{".mp3", ".Fresh", ""}[i%3], Size: w.Uint64N(1 << 30), SHA1: node.SHA1(w.bytes(20))}
		w.files = append(w.files, file)
		w.secrets = append(w.secrets, string(file.SHA1[:]), file.SHA1.String(), hex.EncodeToString(file.SHA1[:]))
	}
	w.settings = engine.Settings{Full: true, KeepFiles: seed%2 == 0, KeepHeaders: true, Contact: w.word(), Source: []netip.Addr{w.ip(false)}}
	w.settings.Allow = []frontier.Range{{Kind: frontier.Public}, w.block()}
	w.settings.Inferred, w.settings.Deny = w.settings.Allow[1:], []frontier.Range{w.block()}
	return w
}

// bytes are high ones, which a file of numbers and words seldom has by chance.
func (w *world) bytes(n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(130 + w.IntN(35))
	}
	return b
}

func (w *world) ip(is6 bool) netip.Addr {
	b := w.bytes(4)
	if is6 {
		b = append([]byte{0x2a}, w.bytes(15)...)
	}
	ip, _ := netip.AddrFromSlice(b)
	w.secrets = append(w.secrets, ip.String(), string(b[:min(len(b), 8)]), string(b[len(b)-4:]), hex.EncodeToString(b), fmt.Sprint(binary.BigEndian.Uint32(b)))
	slices.Reverse(b)
	w.secrets = append(w.secrets, string(b))
	return ip
}

func (w *world) block() frontier.Range {
	return frontier.Range{Prefix: netip.PrefixFrom(w.ip(false), 32)}
}

func (w *world) word() string {
	w.secrets = append(w.secrets, fmt.Sprintf("private%x", w.Uint32()))
	return w.secrets[len(w.secrets)-1]
}

func (w *world) agent(id int) string {
	if id == loner {
		return "LimeWire/" + w.word()
	}
	return []string{"gtk-gnutella/1.2", "Shareaza 2.7.10.2", "Proxy/1 (via " + w.addrs[9].String() + ")"}[id%3]
}

func (w *world) locate(ip netip.Addr) stats.Place {
	switch {
	case ip == w.addrs[loner].Addr():
		return stats.Place{Country: "Lonely Isle", ASN: 64500, ASName: "Lonely Net"}
	case ip.Is6():
		return stats.Place{}
	}
	return stats.Place{Country: "IS", ASN: 64496, ASName: "Example", Hostname: "host.private.example"}
}

// crawl returns a crawl that has begun, and all that it goes on to find.
func (w *world) crawl(started time.Time) (*report.Crawl, *report.Update) {
	w.secrets = append(w.secrets, "Lonely", "host.private")
	record := report.New(node.NewIndex(), report.Options{Full: true})
	record.Begin(report.Origin{Started: started, Version: "1", Bootstrap: []string{w.word() + ":6346", w.addrs[0].String()}, Settings: w.settings})
	u := &report.Update{Outages: []node.Outage{{Start: started, Seconds: 2, Cause: node.CutOff, Worker: w.word()}}}
	for id, addr := range w.addrs {
		u.Heard = append(u.Heard, report.Hearsay{ID: record.Index().Add(addr), Addr: addr, Role: node.Ultrapeer, At: time.Duration(id) * time.Millisecond})
		switch {
		case id == phantom:
			u.Visits = append(u.Visits, report.Visit{ID: phantom, Result: &node.Result{Addr: addr, Outcome: node.Refused}})
		case id%10 == 7:
			u.Named = append(u.Named, report.Naming{ID: node.ID(id), Agent: w.word()})
		default:
			u.Visits = append(u.Visits, w.visit(id, started))
		}
	}
	record.Observe(u)
	record.Run.Outages, record.Run.Ending, record.Run.Elapsed = u.Outages, report.Finished, time.Minute
	record.Run.Notes = []string{"See " + w.word() + " and " + w.block().String()}
	return record, u
}

func (w *world) visit(id int, started time.Time) report.Visit {
	remarks := node.NewRemarks(w.word(), node.Headers("Remote-IP:"+w.ip(false).String()+"\n")).WithPongAddr(netip.AddrPortFrom(w.ip(false), 1))
	v := report.Visit{ID: node.ID(id), Start: time.Duration(id) * time.Second / 4, Result: &node.Result{
		Addr: w.addrs[id], Outcome: node.Crawled, Role: node.Ultrapeer, Transport: node.TCP, Code: 200, Agent: w.agent(id), Worker: w.word(), Remarks: remarks,
		Elapsed: time.Duration(w.IntN(1e9)), LiveSince: node.UnixTimeOf(started) - node.UnixTime(w.IntN(1e5)), Share: new(node.Share),
	}}
	for _, peer := range w.Perm(worldNodes - six - 1)[:4] {
		v.PeerIDs = append(v.PeerIDs, node.ID(six+1+peer))
	}
	for _, i := range w.Perm(len(w.files))[:w.IntN(9)] {
		v.Share.Files = append(v.Share.Files, w.files[i])
	}
	switch id {
	case loner:
		v.LeafIDs = []node.ID{phantom}
		v.Share.Files = slices.Repeat([]node.File{{Name: "diary." + w.word(), Size: 7}}, 4*fewestHolders)
	case servent:
		v.PeerIDs = append(v.PeerIDs, loner)
	case six:
		v.Twin, v.TwinID = w.addrs[four], four
	case 5:
		v.Outcome, v.Checkpoint = node.Interrupted, node.Checkpoint(w.word())
	}
	v.CountFiles()
	return v
}

func epoch() time.Time { return time.Date(2026, 5, 10, 0, 0, 0, 0, time.UTC) }

func (w *world) crawlFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "crawl.db")
	file, err := store.Open(path, false)
	must(t, err)
	file.Stream = w.word()
	record, update := w.crawl(epoch())
	record.Run.Failure = w.word()
	must(t, file.Begin(record))
	must(t, file.Observe(update))
	must(t, file.End(record))
	must(t, file.Close())
	return path
}

// monitorFile has a snapshot each hour. A quarter of the nodes leave after each, and IPv6 is out of reach for a while.
func (w *world) monitorFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "monitor.db")
	file, err := history.Open(path)
	must(t, err)
	now, memory := roster.TimeOf(epoch()), new(overlay.Memory)
	_, err = file.Begin(now, history.Settings{Settings: w.settings, Bootstrap: []string{w.word()}, Every: time.Hour, Probe: time.Minute})
	must(t, err)
	changes := []roster.Change{roster.Gap{Start: now.Add(time.Minute), End: now.Add(time.Hour), Cause: "network", Zone: "public IPv6"}}
	for hour := range 3 {
		record, update := w.crawl(now.UTC())
		draft, err := file.Draft(roster.Round{Started: now, Full: true, Result: roster.Unfinished}, record)
		must(t, err)
		must(t, draft.Observe(update))
		must(t, draft.End(record))
		var figures *overlay.Figures
		figures, memory = memory.Next(record, now.UTC(), w.locate)
		must(t, draft.Keep(t.Context(), figures, memory))
		draft.Discard()
		draft.Round.Ended, draft.Round.Result, draft.Round.Answered = now.Add(time.Minute), roster.Finished, len(update.Visits)
		changes = append(changes, draft.Round)
		for id := hour; id < worldNodes; id += 4 {
			up := roster.Up{Addr: w.addrs[id], Session: roster.Session{StartAfter: now, Start: now.Add(time.Second)}}
			down := roster.Down(up)
			down.End, down.EndedBy = now.Add(time.Duration(10+w.IntN(200))*time.Minute), roster.Left
			down.EndAfter = down.End.Add(-time.Minute)
			changes = append(changes, up, roster.Named{Addr: up.Addr, At: up.Start, Agent: w.agent(id)}, roster.Cast{Addr: up.Addr, Role: node.Leaf}, down)
		}
		now = now.Add(time.Hour)
	}
	must(t, file.Store(changes, now.Add(4*time.Hour)))
	must(t, file.Close())
	return path
}
