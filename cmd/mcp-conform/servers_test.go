package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"

	"github.com/rogpeppe/go-internal/testscript"
)

// The commands in this file start servers on loopback for the length of a script, and set $HOST and $URL.

// serve QUIRK... serves a specimen.
func serve(ts *testscript.TestScript, _ bool, quirks []string) {
	listen(ts, specimenHandler(ts, quirks...)).Start()
}

// serve-page serves a web page.
func servePage(ts *testscript.TestScript, _ bool, _ []string) {
	listen(ts, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!DOCTYPE html><title>Welcome</title>")
	})).Start()
}

// serve-locked HEADER VALUE QUIRK... serves a specimen to requests with that header.
func serveLocked(ts *testscript.TestScript, _ bool, args []string) {
	listen(ts, guard(specimenHandler(ts, args[2:]...), func(r *http.Request) bool { return r.Header.Get(args[0]) == args[1] })).Start()
}

func guard(next http.Handler, admits func(*http.Request) bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if admits(r) {
			next.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
}

// serve-tls [mutual] serves a specimen over TLS, and writes its certificate and key, which also do for a client.
func serveTLS(ts *testscript.TestScript, _ bool, args []string) {
	server := listen(ts, specimenHandler(ts))
	if len(args) > 0 {
		server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	}
	server.StartTLS()
	ts.Setenv("URL", server.URL+"/mcp")
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	ts.Check(err)
	certificatePEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	for name, data := range map[string][]byte{"cert.pem": certificatePEM, "key.pem": keyPEM, "both.pem": append(keyPEM, certificatePEM...)} {
		ts.Check(os.WriteFile(ts.MkAbs(name), data, 0o600))
	}
}

// serve-oauth SECONDS serves a specimen to the bearers of tokens from /token, which last that long.
// The client is "ci" with the secret "open-sesame". Each request that got a token is a line in tokens.log.
func serveOAuth(ts *testscript.TestScript, _ bool, args []string) {
	record, err := os.Create(ts.MkAbs("tokens.log"))
	ts.Check(err)
	ts.Defer(func() { _ = record.Close() })
	var issued atomic.Int64
	mux := http.NewServeMux()
	mux.Handle("/mcp", guard(specimenHandler(ts), func(r *http.Request) bool {
		return strings.HasPrefix(r.Header.Get("Authorization"), "Bearer issued-")
	}))
	mux.Handle("/moved", http.RedirectHandler("/token", http.StatusTemporaryRedirect))
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if id, secret, _ := r.BasicAuth(); id != "ci" || secret != "open-sesame" || r.ParseForm() != nil {
			w.WriteHeader(http.StatusUnauthorized)
			_ = json.NewEncoder(w).Encode(map[string]string{"error": "invalid_client", "error_description": strings.TrimSpace("not " + secret + r.FormValue("client_secret") + " " + r.FormValue("client_assertion"))})
			return
		}
		_, _ = fmt.Fprintln(record, r.PostForm.Encode())
		_, _ = fmt.Fprintf(w, `{"access_token":"issued-%d","token_type":"bearer","expires_in":%s}`, issued.Add(1), args[0])
	})
	listen(ts, mux).Start()
}

// serve-proxy [refusing] serves a proxy that has a specimen behind it, under the name notes.localhost, or that echoes its credentials.
func serveProxy(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) > 0 {
		listen(ts, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "Unknown: "+r.Header.Get("Proxy-Authorization"), http.StatusProxyAuthRequired)
		})).Start()
		return
	}
	listen(ts, guard(specimenHandler(ts), func(r *http.Request) bool { return r.URL.Hostname() == "notes.localhost" })).Start()
}

// reserve names an address at which nothing listens yet.
func reserve(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(listen(ts, nil).Listener.Close())
}

// [!] listening waits until something listens at $HOST, or nothing does. It shows whether a webserver is alive.
func listening(ts *testscript.TestScript, negated bool, _ []string) {
	for end := time.Now().Add(30 * time.Second); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", ts.Getenv("HOST"))
		if err == nil {
			ts.Check(conn.Close())
		}
		if (err != nil) == negated {
			return
		}
	}
	ts.Fatalf("gave up waiting for %s", ts.Getenv("HOST"))
}

// webserver QUIRK... is a program that serves a specimen at $HOST. Its first $UNREADY replies are 503,
// and if $CRASH is set, it dies with those words at the first POST.
func webserver() {
	server, err := faults.New(os.Args[1:]...)
	if err != nil {
		log.Fatal(err)
	}
	unready, _ := strconv.ParseInt(os.Getenv("UNREADY"), 10, 64) // none unless it is set
	var replies atomic.Int64
	handler := server.Handler()
	log.Fatal(http.ListenAndServe(os.Getenv("HOST"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case replies.Add(1) <= unready:
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.Method == http.MethodPost && os.Getenv("CRASH") != "":
			log.Fatal(os.Getenv("CRASH"))
		default:
			handler.ServeHTTP(w, r)
		}
	})))
}

func specimenHandler(ts *testscript.TestScript, quirks ...string) http.Handler {
	server, err := faults.New(quirks...)
	ts.Check(err)
	return server.Handler()
}

func listen(ts *testscript.TestScript, handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	ts.Defer(func() {
		server.CloseClientConnections()
		server.Close()
	})
	ts.Setenv("HOST", server.Listener.Addr().String())
	ts.Setenv("URL", "http://"+ts.Getenv("HOST")+"/mcp")
	return server
}
