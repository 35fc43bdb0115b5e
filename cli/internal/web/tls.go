package web

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"os"
	"strconv"

	"github.com/netcrawl/netcrawl/internal/loopback"
	"github.com/netcrawl/netcrawl/internal/misuse"
)

type mutualTLSFlags struct {
	Cert     string `name:"tls-cert" placeholder:"FILE" help:"This end's certificate, in PEM."`
	Key      string `name:"tls-key" placeholder:"FILE" help:"Its private key."`
	CA       string `name:"tls-ca" placeholder:"FILE" help:"The authority that signed the other end's certificate."`
	Insecure bool   `help:"Do without TLS, even off loopback."`
}

// config returns the TLS for either end of a connection to addr, or nil for none.
func (f mutualTLSFlags) config(addr string) (*tls.Config, error) {
	host, port, err := net.SplitHostPort(addr)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return nil, misuse.Errorf("%q is not a host and a port; write it as 127.0.0.1:7420", addr)
	}
	none := f.Cert+f.Key+f.CA == ""
	switch {
	case none && (f.Insecure || loopback.Is(host)):
		return nil, nil
	case none:
		return nil, misuse.Errorf("%s is not on loopback, so anyone on the way could join in; give --tls-cert, --tls-key and --tls-ca, or --insecure", addr)
	case f.Insecure:
		return nil, misuse.Errorf("--insecure would turn the --tls flags off; leave out one or the others")
	case f.Cert == "" || f.Key == "" || f.CA == "":
		return nil, misuse.Errorf("mutual TLS needs all of --tls-cert, --tls-key and --tls-ca")
	}
	certificate, err := tls.LoadX509KeyPair(f.Cert, f.Key)
	if err != nil {
		return nil, misuse.Errorf("--tls-cert and --tls-key: %w", err)
	}
	pem, err := os.ReadFile(f.CA)
	if err != nil {
		return nil, misuse.Errorf("--tls-ca: %w", err)
	}
	authority := x509.NewCertPool()
	if !authority.AppendCertsFromPEM(pem) {
		return nil, misuse.Errorf("--tls-ca: %s holds no certificate; give one in PEM", f.CA)
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{certificate},
		RootCAs: authority, ClientCAs: authority, ClientAuth: tls.RequireAndVerifyClientCert,
	}, nil
}
