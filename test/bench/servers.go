//go:build linux

package main

import (
	"errors"
	"log"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"
)

// serveArgument makes this command a specimen. A process of its own keeps its memory out of the children that are measured.
const serveArgument = "serve-specimen"

type specimenShape struct {
	tools int
	delay time.Duration
}

func (s specimenShape) command() []string {
	return []string{"PORT=PORT", absolute(os.Args[0]), serveArgument, strconv.Itoa(s.tools), s.delay.String()}
}

func serveSpecimen(args []string) {
	tools, err1 := strconv.Atoi(args[0])
	delay, err2 := time.ParseDuration(args[1])
	server, err3 := faults.New()
	if err := errors.Join(err1, err2, err3); err != nil {
		log.Fatal(err)
	}
	server.AddTools(tools)
	handler := server.Handler()
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		handler.ServeHTTP(w, r)
	})))
}
