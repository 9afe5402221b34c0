// Relay is the bridge of the tester's tutorial. It passes HTTP requests on, and has
// a common fault: it tells its caller that all is well, whatever its target answers.
//
//	relay [-careful] ADDRESS TARGET
package main

import (
	"flag"
	"log"
	"net/http"
)

func main() {
	careful := flag.Bool("careful", false, "pass the target's answer on")
	flag.Parse()
	relay := func(w http.ResponseWriter, r *http.Request) {
		answer, err := http.Post(flag.Arg(1), r.Header.Get("Content-Type"), r.Body) //nolint:noctx // kept short for the reader
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer answer.Body.Close()
		if *careful {
			w.WriteHeader(answer.StatusCode)
		}
	}
	log.Fatal(http.ListenAndServe(flag.Arg(0), http.HandlerFunc(relay)))
}
