package bzblocks

import "io"

// Mark is a place from which a file can be read. The zero Mark is its start.
type Mark struct{ bit int64 }

// Offset is the byte of the file that holds the mark.
func (m Mark) Offset() int64 { return m.bit / 8 }

// Locate gives the last block that starts before offset, if it can prove that
// it is one, and otherwise the start of the file. The proof holds unless the
// file is damaged before that block.
//
// Neither a magic nor a CRC is proof, as a block can contain a whole valid block.
// But a false magic must lie in a real block or a stream end, so one that none reaches over is real.
func Locate(file io.ReaderAt, offset int64) (Mark, error) {
	if offset <= 0 {
		return Mark{}, nil
	}
	base := max(0, offset-2*maxStored)
	data, err := io.ReadAll(io.NewSectionReader(file, base, offset-base+magicBits/8))
	if err != nil {
		return Mark{}, err
	}
	var magics []int
	for bit := findMagic(data, 0); bit >= 0 && base+int64(bit/8) < offset; bit = findMagic(data, bit+1) {
		magics = append(magics, bit)
	}
	if len(magics) == 0 {
		return Mark{}, nil
	}
	last := magics[len(magics)-1]
	mark := Mark{8*base + int64(last)}
	unseen := base > 0 && last < 8*maxStored // a block from before data could reach it
	if mark.bit <= headerBits || unseen || insideEnd(data, last) || insideBlock(data, magics[:len(magics)-1], last) {
		return Mark{}, nil
	}
	return mark, nil
}

// MayStart reports whether a block could start at an offset from <= offset < until.
// It is much cheaper than Locate, and never wrong when it says no.
func MayStart(file io.ReaderAt, from, until int64) (bool, error) {
	if until-from >= maxStored {
		return true, nil
	}
	data, err := io.ReadAll(io.NewSectionReader(file, from, until-from+magicBits/8))
	bit := findMagic(data, 0)
	return bit >= 0 && int64(bit/8) < until-from, err
}

// insideEnd reports whether bit may lie in a stream end or the header after it.
func insideEnd(data []byte, bit int) bool {
	for start := bit - 1; start >= 0 && afterEnd(start)+headerBits > bit; start-- {
		if magicAt(data, start) == endMagic {
			return true
		}
	}
	return false
}

// insideBlock reports whether bit may lie in a block. Such a block would start
// at one of the earlier magics, so it is enough to see where each of them ends.
func insideBlock(data []byte, magics []int, bit int) bool {
	var p parser
	data = data[:bit/8+1]
	budget := 2 * 8 * maxStored // real blocks do not overlap; false ones could make this quadratic
	for _, start := range magics {
		if bit-start >= 8*maxStored {
			continue
		}
		end, _ := p.parse(data, start) // one that fails before bit does not hold it either
		budget -= end - start
		if end > bit || budget < 0 {
			return true
		}
	}
	return false
}
