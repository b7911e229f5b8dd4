// Package credentials prepares what an HTTP server may ask of its clients: trust, certificates and tokens.
package credentials

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"

	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

// TLS names the PEM files of a client. Key defaults to the file of Certificate.
type TLS struct {
	Authorities      string
	Certificate, Key string
	Insecure         bool
}

// Config reads the files. It returns nil where the defaults will do.
func (t TLS) Config() (*tls.Config, error) {
	if t == (TLS{}) {
		return nil, nil
	}
	config := &tls.Config{InsecureSkipVerify: t.Insecure}
	if t.Authorities != "" {
		authorities, err := userfile.Read(t.Authorities)
		if err != nil {
			return nil, err
		}
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s: the file holds no certificate in PEM form", t.Authorities)
		}
	}
	if t.Certificate != "" {
		pair, err := t.keyPair()
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (t TLS) keyPair() (tls.Certificate, error) {
	certificate, certificateErr := userfile.Read(t.Certificate)
	key, keyErr := userfile.Read(cmp.Or(t.Key, t.Certificate))
	if err := cmp.Or(certificateErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return pair, fmt.Errorf("%s: no client certificate with its key could be read (%w); both are PEM, the key is not encrypted, and --client-key names a key that is in a file of its own", t.Certificate, err)
	}
	return pair, nil
}
