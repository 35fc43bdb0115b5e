package workqueue

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
)

// login is a server's settings, a client's flags that it takes, and flags of the same kind that it does not.
type login struct {
	settings     string
	right, wrong Server
}

func TestEachKindOfLoginAdmitsOnlyItsOwner(t *testing.T) {
	t.Parallel()
	for name, l := range map[string]login{
		"password":    {"authorization { user: ann, password: secret }", Server{User: "ann", Password: "secret"}, Server{User: "ann", Password: "secret2"}},
		"token":       {"authorization { token: secret }", Server{User: "secret"}, Server{User: "secret2"}},
		"NKey":        nkeyLogin(t),
		"credentials": credentialsLogin(t),
		"certificate": certificateLogin(t),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := startServer(t, "jetstream {}\n"+l.settings).ClientURL()
			l.right.URL = url
			l.wrong.URL = url
			expectWork(t, l.right, l.right, "")
			expectRefusal(t, Server{URL: url, CA: l.right.CA}, "the credentials and the TLS flags")
			if refusal := expectRefusal(t, l.wrong, "the credentials and the TLS flags"); strings.Contains(refusal, "secret") {
				t.Errorf("%q shows the secret", refusal)
			}
		})
	}
}

type key struct {
	nkeys.KeyPair
	public string
	seed   []byte
}

func newKey(t *testing.T, kind nkeys.PrefixByte) key {
	t.Helper()
	pair, err := nkeys.CreatePair(kind)
	check(t, err)
	public, err := pair.PublicKey()
	check(t, err)
	seed, err := pair.Seed()
	check(t, err)
	return key{pair, public, seed}
}

func (k key) sign(t *testing.T, claims jwt.Claims) string {
	t.Helper()
	token, err := claims.Encode(k)
	check(t, err)
	return token
}

func nkeyLogin(t *testing.T) login {
	user := newKey(t, nkeys.PrefixByteUser)
	return login{
		settings: fmt.Sprintf("authorization { users [{nkey: %q}] }", user.public),
		right:    Server{NKey: writeFile(t, user.seed)},
		wrong:    Server{NKey: writeFile(t, newKey(t, nkeys.PrefixByteUser).seed)},
	}
}

func credentialsLogin(t *testing.T) login {
	operator := newKey(t, nkeys.PrefixByteOperator)
	system := newKey(t, nkeys.PrefixByteAccount)
	ours := newKey(t, nkeys.PrefixByteAccount)
	claims := jwt.NewAccountClaims(ours.public)
	claims.Limits.DiskStorage = jwt.NoLimit
	userOf := func(account key) Server {
		user := newKey(t, nkeys.PrefixByteUser)
		file, err := jwt.FormatUserConfig(account.sign(t, jwt.NewUserClaims(user.public)), user.seed)
		check(t, err)
		return Server{Creds: writeFile(t, file)}
	}
	return login{
		settings: fmt.Sprintf("operator: %q\nsystem_account: %q\nresolver: MEMORY\nresolver_preload { %s: %q, %s: %q }",
			operator.sign(t, jwt.NewOperatorClaims(operator.public)), system.public,
			system.public, operator.sign(t, jwt.NewAccountClaims(system.public)), ours.public, operator.sign(t, claims)),
		right: userOf(ours),
		wrong: userOf(newKey(t, nkeys.PrefixByteAccount)),
	}
}

// selfSigned returns the files of a new certificate for 127.0.0.1, and of its key.
func selfSigned(t *testing.T) (cert, key string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	check(t, err)
	cert = writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}))
	key = writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
	return cert, key
}

func certificateLogin(t *testing.T) login {
	serverCert, serverKey := selfSigned(t)
	ourCert, ourKey := selfSigned(t)
	otherCert, otherKey := selfSigned(t)
	return login{
		settings: fmt.Sprintf("tls { cert_file: %q, key_file: %q, ca_file: %q, verify: true, timeout: 30 }", serverCert, serverKey, ourCert),
		right:    Server{Cert: ourCert, Key: ourKey, CA: serverCert},
		wrong:    Server{Cert: otherCert, Key: otherKey, CA: serverCert},
	}
}

func TestDocumentedPermissionsAreEnough(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/cluster.md")
	check(t, err)
	settings := regexp.MustCompile(`(?s)    authorization \{.*?\n\n`).Find(page)
	if settings == nil {
		t.Fatal("the page gives no permissions")
	}
	url := startServer(t, "jetstream {}\n"+string(settings)).ClientURL()
	crawl := Server{URL: url, User: "crawl", Password: "CHANGE-ME"}
	worker := Server{URL: url, User: "worker", Password: "CHANGE-ME"}
	expectWork(t, crawl, worker, "x")
}

// denying returns the flags of two users of a new server: one who may do anything, and one who may not publish to subject.
func denying(t *testing.T, subject string) (free, limited Server) {
	t.Helper()
	url := startServer(t, fmt.Sprintf(`jetstream {}, authorization { users [
		{user: free, password: p}, {user: limited, password: p, permissions: {publish: {deny: [%q]}}}] }`, subject)).ClientURL()
	return Server{URL: url, User: "free", Password: "p"}, Server{URL: url, User: "limited", Password: "p"}
}

func TestDeniedSubjectIsNamed(t *testing.T) {
	t.Parallel()
	t.Run("on connecting", func(t *testing.T) {
		t.Parallel()
		_, limited := denying(t, "$JS.API.INFO")
		expectRefusal(t, limited, `Permissions Violation for Publish to "$JS.API.INFO"`)
	})
	t.Run("on making a stream", func(t *testing.T) {
		t.Parallel()
		_, limited := denying(t, "$JS.API.STREAM.CREATE.*")
		_, err := dial(t, limited).OpenStream(t.Context(), StreamName("T"), 1, "echo", "")
		if err == nil || !strings.Contains(err.Error(), `Permissions Violation for Publish to "$JS.API.STREAM.CREATE.`) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("at work", func(t *testing.T) {
		t.Parallel()
		for _, subject := range []string{"$JS.API.STREAM.LIST", "$JS.API.CONSUMER.INFO.>", "$JS.API.CONSUMER.MSG.NEXT.>", "$JS.ACK.>", "netcrawl.T.here"} {
			t.Run(subject, func(t *testing.T) {
				free, limited := denying(t, subject)
				dial(t, free).open(t, "").Post(1)
				worker := dial(t, limited)
				worker.work(t)
				worker.logged.Await(t, "Permissions Violation.*"+regexp.QuoteMeta(strings.TrimSuffix(subject, ">")), 1)
			})
		}
	})
}
