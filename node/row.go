package node

import (
	"encoding/json"
	"errors"
	"math"
	"net/netip"
	"time"
)

// longestTook is the most microseconds that a time.Duration holds.
const longestTook = math.MaxInt64 / int64(time.Microsecond)

// Row is the one encoding of a result, less its address, its lists and its share.
// Each name is a column in files, and a key between a cluster's machines.
type Row struct {
	Status     string     `json:"status"`
	Reason     string     `json:"reason,omitempty"`
	Code       uint16     `json:"code,omitempty"`
	Agent      string     `json:"agent,omitempty"`
	Role       string     `json:"role,omitempty"`
	Transport  string     `json:"transport,omitempty"`
	Worker     string     `json:"worker,omitempty"`
	Took       int64      `json:"took_us"`
	LiveSince  UnixTime   `json:"live_since,omitempty"`
	Detail     string     `json:"detail,omitempty"`
	Headers    string     `json:"headers,omitempty"` // a JSON object
	Checkpoint Checkpoint `json:"checkpoint,omitempty"`
	PongAddr   string     `json:"pong_addr,omitempty"`
}

// Row encodes r.
func (r *Result) Row() Row {
	remarks := r.Remarks.Get()
	pongAddr, _ := remarks.PongAddr.MarshalText() // it cannot fail
	return Row{
		Status:     r.Outcome.Status().String(),
		Reason:     r.Outcome.Reason(),
		Code:       r.Code,
		Agent:      r.Agent,
		Role:       r.Role.String(),
		Transport:  r.Transport.String(),
		Worker:     r.Worker,
		Took:       r.Elapsed.Microseconds(),
		LiveSince:  r.LiveSince,
		Detail:     remarks.Detail,
		Headers:    remarks.Headers.Object(),
		Checkpoint: r.Checkpoint,
		PongAddr:   string(pongAddr),
	}
}

// Result undoes [Result.Row].
func (row *Row) Result() (Result, error) {
	outcome, outcomeErr := ParseOutcome(row.Status, row.Reason)
	role, roleErr := ParseRole(row.Role)
	transport, transportErr := parseTransport(row.Transport)
	headers, headersErr := parseHeaders(row.Headers)
	var pongAddr netip.AddrPort
	pongErr := pongAddr.UnmarshalText([]byte(row.PongAddr))
	return Result{
		Outcome:    outcome,
		Code:       row.Code,
		Agent:      row.Agent,
		Role:       role,
		Transport:  transport,
		Worker:     row.Worker,
		Elapsed:    time.Duration(min(max(row.Took, 0), longestTook)) * time.Microsecond,
		LiveSince:  row.LiveSince,
		Remarks:    NewRemarks(row.Detail, headers).WithPongAddr(pongAddr),
		Checkpoint: row.Checkpoint,
	}, errors.Join(outcomeErr, roleErr, transportErr, headersErr, pongErr)
}

func parseHeaders(object string) (Headers, error) {
	if object == "" {
		return "", nil
	}
	headers := new(Headers)
	err := json.Unmarshal([]byte(object), headers)
	return *headers, err
}

// ShareRow is the one encoding of a share, less its files.
type ShareRow struct {
	Status    string  `json:"status"`
	Reason    string  `json:"reason,omitempty"`
	Code      uint16  `json:"code,omitempty"`
	PongCount *uint32 `json:"pong_count,omitempty"`
}

// Row encodes s.
func (s *Share) Row() ShareRow {
	row := ShareRow{Status: s.Outcome.Status().String(), Reason: s.Outcome.Reason(), Code: s.Code}
	if s.HasPongCount {
		row.PongCount = &s.PongCount
	}
	return row
}

// Share undoes [Share.Row].
func (row *ShareRow) Share(files []File) (*Share, error) {
	outcome, err := ParseShareOutcome(row.Status, row.Reason)
	s := &Share{Outcome: outcome, Code: row.Code, Files: files}
	if row.PongCount != nil {
		s.PongCount = *row.PongCount
		s.HasPongCount = true
	}
	return s, err
}
