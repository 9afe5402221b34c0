package monitor_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/monitor"
	"github.com/bridgectl/bridgectl/transport/memory"
)

func Example() {
	var in, out memory.Queue
	rt, err := runtime.New(runtime.Config{}, runtime.Route{ID: "orders", From: in.Receiver(), To: runtime.To(out.Sender())})
	if err != nil {
		log.Fatal(err)
	}
	api := monitor.Handler(rt, "") // for an http.Server of your own
	ready := func() {
		w := httptest.NewRecorder()
		api.ServeHTTP(w, httptest.NewRequest(http.MethodGet, monitor.ReadyPath, nil))
		fmt.Print(w.Code, " ", w.Body)
	}

	ready()
	ctx := context.Background()
	if err := rt.Start(ctx); err != nil {
		log.Fatal(err)
	}
	ready()
	if err := rt.Stop(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 503 {"ready":false,"level":"live"}
	// 200 {"ready":true,"level":"full"}
}
