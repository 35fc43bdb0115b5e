package anonymize

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/netip"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/netcrawl/netcrawl/node"
)

// The lengths that a key may have. Anyone who knows one node could try all the shorter ones,
// and a longer file was surely named by mistake.
const (
	shortestKey = 16
	longestKey  = 4096
)

// Key is the secret that pseudonyms are made with. How it makes them may never
// change, or a study's later copies would no longer agree with its earlier ones.
type Key struct{ secret []byte }

// NewKey returns a random key.
func NewKey() Key {
	secret := make([]byte, sha256.Size)
	_, _ = rand.Read(secret) // it cannot fail
	return Key{hex.AppendEncode(nil, secret)}
}

// ReadKey returns the key in the file at path. Space around it, its line endings and its encoding do not count.
func ReadKey(path string) (Key, error) {
	file, err := os.Open(path)
	if err != nil {
		return Key{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, longestKey+1))
	if err != nil {
		return Key{}, err
	}
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // it replaces what is not valid
	secret := bytes.TrimSpace(bytes.ReplaceAll(decoded, []byte("\r\n"), []byte("\n")))
	if len(secret) < shortestKey || len(content) > longestKey {
		return Key{}, fmt.Errorf("%s is no key, which has from %d to %d bytes; name a file that does not exist, and a key is made there", path, shortestKey, longestKey)
	}
	return Key{secret}, nil
}

// Save writes the key to a new file, which only its owner can read.
func (k Key) Save(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%s\n", k.secret)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// digest is unrelated for any two purposes.
func (k Key) digest(purpose string, value []byte) []byte {
	mac := hmac.New(sha256.New, k.secret)
	mac.Write(append([]byte(purpose+":"), value...))
	return mac.Sum(nil)
}

// tag returns a stand-in for a text.
func (k Key) tag(purpose, value string) string {
	return hex.EncodeToString(k.digest(purpose, []byte(value))[:8])
}

// id tells keys apart, and gives none away.
func (k Key) id() string { return k.tag("key", "") }

// addr keeps the ports of one IP together. Among a million IPs, the chance that any two get one pseudonym is 1 in 140,000.
func (k Key) addr(addr netip.AddrPort) netip.AddrPort {
	ip := addr.Addr()
	digest := k.digest("ip", ip.AsSlice())
	port := permute(addr.Port(), digest)
	for port == 0 && addr.Port() != 0 { // which is no node's
		port = permute(port, digest)
	}
	return netip.AddrPortFrom(node.Pseudonym(ip, [7]byte(digest)), port)
}

// permute is a Feistel network, so no two ports of an IP meet. The copy shows only the start of the secret.
func permute(port uint16, secret []byte) uint16 {
	const rounds = 8
	left, right := byte(port>>8), byte(port)
	for round := range byte(rounds) {
		mask := sha256.Sum256(append([]byte{round, right}, secret...))
		left, right = right, left^mask[0]
	}
	return uint16(left)<<8 | uint16(right)
}

func (k Key) worker(name string) string {
	if name == "" {
		return ""
	}
	return "worker-" + k.tag("worker", name)
}

func (k Key) hash(hash node.SHA1) node.SHA1 {
	if hash == (node.SHA1{}) {
		return hash
	}
	return node.SHA1(k.digest("sha1", hash[:]))
}
