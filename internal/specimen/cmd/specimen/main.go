// Command specimen serves the specimen with the quirks that its arguments name: on stdio, or with -listen over HTTP.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"
)

func main() {
	address := flag.String("listen", "", "serve HTTP at this `address`, such as 127.0.0.1:0, and print the URL")
	flag.Parse()
	server, err := faults.New(flag.Args()...)
	if err != nil {
		log.Fatal(err)
	}
	if *address == "" {
		server.ServeStdio(os.Stdin, os.Stdout)
		return
	}
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s/mcp\n", listener.Addr())
	log.Fatal(http.Serve(listener, server.Handler()))
}
