package icmptrain

// boundaryFinder finds a record boundary in data that starts anywhere.
//
// A run of valid headers is no proof. For 256 seconds in a row the time can be
// xx0518xx, which puts a false header in every record, and one version 1 record
// anywhere earlier shifts all multiples of 24.
//
// No record is longer than 255 bytes, so one of the first 255 starts a record.
// The finder follows all 255 readings and drops each at its first invalid
// header. The true reading is never dropped, so once the rest have died or
// merged with it, the one place left is a boundary whatever came before.
type boundaryFinder struct {
	expected [256]bool // by position mod 256: a reading has its next header there
	readings int       // how many are set
	position uint8
	kind     byte // the byte before position, if a reading has a header there; else 0
}

func newBoundaryFinder() *boundaryFinder {
	f := &boundaryFinder{readings: textV1Len}
	for i := range textV1Len {
		f.expected[i] = true
	}
	return f
}

// feed takes the next data, and gives the index in it of a sure boundary, or -1.
func (f *boundaryFinder) feed(data []byte) int {
	for i, b := range data {
		if next := f.position - 1 + b; isHeader(f.kind, b) && !f.expected[next] {
			f.expected[next] = true
			f.readings++
		}
		f.kind = 0
		if f.expected[f.position] {
			if f.readings == 1 {
				return i
			}
			f.expected[f.position] = false
			f.kind = b
			f.readings--
		}
		f.position++
	}
	return -1
}
