package params

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// ClientTLS reads the parameters ca (whom to trust in place of the system's
// roots), and cert and key (who we are). Each names a PEM file.
func (p *Reader) ClientTLS() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: p.authorities(), Certificates: p.certificate()}
}

// ServerTLS reads the parameters cert and key, and ca, which makes clients show
// a certificate from it.
func (p *Reader) ServerTLS() *tls.Config {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ClientCAs: p.authorities(), Certificates: p.certificate()}
	if !p.values.Has("cert") {
		p.Fail(errors.New("listening with TLS needs the URL parameters cert and key"))
	}
	if config.ClientCAs != nil {
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return config
}

func (p *Reader) authorities() *x509.CertPool {
	path := p.File("ca")
	if path == "" {
		return nil
	}
	pool := x509.NewCertPool()
	if pem, err := os.ReadFile(path); err != nil {
		p.Fail(fmt.Errorf("ca: %w", err))
	} else if !pool.AppendCertsFromPEM(pem) {
		p.Fail(fmt.Errorf("ca: %s holds no PEM certificate", path))
	}
	return pool
}

func (p *Reader) certificate() []tls.Certificate {
	cert, key := p.File("cert"), p.File("key")
	if cert == "" && key == "" {
		return nil
	}
	if cert == "" || key == "" {
		p.Fail(errors.New("the URL parameters cert and key go together"))
		return nil
	}
	pair, err := tls.LoadX509KeyPair(cert, key)
	if unread, ok := errors.AsType[*fs.PathError](err); ok && unread.Path == key {
		// Without the path, which may be the key itself, given by mistake.
		p.Fail(fmt.Errorf("key: cannot read the file: %w", unread.Err))
	} else if err != nil {
		p.Fail(fmt.Errorf("cert and key: %w", err))
	}
	return []tls.Certificate{pair}
}

// TLSFiles is equal for URLs that name the same files.
func (p *Reader) TLSFiles() string {
	return fmt.Sprint(p.values["ca"], p.values["cert"], p.values["key"])
}
