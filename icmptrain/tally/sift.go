package tally

import (
	"slices"

	"github.com/netcrawl/netcrawl/icmptrain"
)

const (
	// duplicateSeconds is far below a survey's round, so that no answer to a new probe is lost.
	duplicateSeconds = 60
	// rememberedReplies is how many replies back a duplicate is looked for.
	rememberedReplies = 1 << 15
	replyHashBits     = 17
)

// verdict is how a record counts: as its icmptrain.Class, or not at all.
type verdict uint8

const (
	echo      = verdict(icmptrain.Positive)
	silence   = verdict(icmptrain.NoReply)
	unmatched = verdict(classes)     // it has no probe address
	duplicate = verdict(classes + 1) // its address drew a reply of its class less than a minute apart
)

func (v verdict) counts() bool { return v < unmatched }

// sifter gives each record its verdict. It remembers the latest replies in a
// ring, chained by the hash of their address.
type sifter struct {
	byKind [1 << 16]verdict                   // a table, since no processor can predict a branch on the class
	ring   [rememberedReplies]rememberedReply // by serial number
	newest [1 << replyHashBits]uint32         // the serial number at the head of each chain
	serial uint32                             // of the latest reply

	verdicts []verdict
	replies  []int32
}

type rememberedReply struct {
	addr, time uint32
	older      uint32 // the next serial number in the chain
	class      verdict
}

func newSifter() *sifter {
	s := new(sifter)
	for kind := range s.byKind {
		s.byKind[kind] = verdict(icmptrain.Record{Type: uint8(kind >> 8), Code: uint8(kind)}.Class())
	}
	return s
}

func kindOf(r *icmptrain.Record) uint16 { return uint16(r.Type)<<8 | uint16(r.Code) }

// sift returns each record's verdict, and the indexes of all but the silences.
// Both are valid until the next call.
func (s *sifter) sift(records []icmptrain.Record) (verdicts []verdict, replies []int32) {
	s.verdicts = slices.Grow(s.verdicts[:0], len(records))
	s.replies = slices.Grow(s.replies[:0], len(records))
	verdicts, replies = s.verdicts[:len(records)], s.replies[:len(records)]
	n := 0
	for i := range records {
		v := s.byKind[kindOf(&records[i])]
		if records[i].Probe == 0 {
			v = unmatched
		}
		verdicts[i] = v
		replies[n] = int32(i)
		n += oneIf(v != silence)
	}
	for _, i := range replies[:n] {
		if verdicts[i].counts() && s.remember(&records[i], verdicts[i]) {
			verdicts[i] = duplicate
		}
	}
	return verdicts, replies[:n]
}

// oneIf compiles without a branch.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// remember adds a reply, and reports whether it is a duplicate.
func (s *sifter) remember(r *icmptrain.Record, class verdict) (isDuplicate bool) {
	head := &s.newest[r.Probe*0x9e3779b1>>(32-replyHashBits)]
	// Ages must rise along a chain, which ends it even after the serial numbers wrap.
	for at, minAge := *head, uint32(0); minAge <= s.serial-at && s.serial-at < rememberedReplies; {
		old := &s.ring[at%rememberedReplies]
		if old.addr == r.Probe && old.class == class {
			isDuplicate = max(old.time, r.Time)-min(old.time, r.Time) < duplicateSeconds
			break
		}
		at, minAge = old.older, s.serial-at+1
	}
	s.serial++
	slot := &s.ring[s.serial%rememberedReplies]
	slot.addr, slot.time, slot.older, slot.class = r.Probe, r.Time, *head, class
	*head = s.serial
	return isDuplicate
}
