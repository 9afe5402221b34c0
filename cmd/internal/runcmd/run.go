package runcmd

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	goruntime "runtime"
	"sync"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/flagvalue"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/monitor"
	"github.com/bridgectl/bridgectl/runtime/routefile"
	"github.com/bridgectl/bridgectl/transport"
)

type runOptions struct {
	routes
	override  routefile.Settings
	instance  string
	logFormat string
}

// tokenVariable is not a flag, since every user of a machine can read those.
const tokenVariable = "BRIDGECTL_MONITOR_TOKEN"

func newRun() *cobra.Command {
	opts := runOptions{logFormat: "text"}
	cmd := &cobra.Command{
		Use:   "run [FILE]",
		Short: "Run routes until SIGTERM or SIGINT, then drain them",
		Long: `Run runs the routes of a file, or the one from --from to --to. It applies changes to
the file's routes as they are saved.

The first SIGTERM or SIGINT closes intake and lets accepted messages finish. The
second cancels them, and they stay at their source. Flags override the file, and
` + tokenVariable + ` its monitor_token.

Exit status: 0 after a stop, 2 if it could not start or cancelled work did not end.`,
		Example: `  bridgectl run routes.yaml
  bridgectl run --from http://:8080/in --to http://127.0.0.1:9090/out --monitor :8081`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return run(cmd.Context(), cmd.ErrOrStderr(), opts, first(args))
		},
	}
	opts.register(cmd)
	cmd.Flags().BoolVar(&opts.single.Fresh, "fresh", false, "start although the source keeps a backlog for a route with another ID")
	cmd.Flags().StringVar(&opts.override.Monitor, "monitor", "", "serve readiness, health and metrics at this `ADDRESS`")
	cmd.Flags().StringVar(&opts.override.Store, "store", "", storeUsage)
	cmd.Flags().Var((*flagvalue.Duration)(&opts.override.ShutdownTimeout), "shutdown-timeout", "how long a stop lets messages finish (default 25s)")
	cmd.Flags().Func("advertise", "the `URL` at which other instances reach the monitor (default: its address)", func(url string) error {
		opts.override.Advertise = url
		return routefile.CheckAdvertise(url)
	})
	cmd.Flags().StringVar(&opts.instance, "instance", "", "this process's `NAME` among those that share work (default: the host's)")
	flagvalue.Choice(cmd.Flags(), &opts.logFormat, "log-format", "how to write the log", "text", "json")
	return cmd
}

func run(ctx context.Context, stderr io.Writer, opts runOptions, path string) (err error) {
	running, draining, stop := app.Signals(ctx)
	defer stop()
	defer goruntime.KeepAlive(ballast())
	log := slog.New(slog.NewTextHandler(stderr, nil))
	if opts.logFormat == "json" {
		log = slog.New(slog.NewJSONHandler(stderr, nil))
	}
	var positions *positions // it needs the file's store, and is there before a route starts
	remember := func(ctx context.Context, name string) bool { return positions.remember(ctx, name) }
	transports := transport.Options{Logger: log, Instance: opts.instance, Remember: remember}
	file, err := opts.load(path, transports)
	if err != nil {
		return err
	}

	cfg := runtime.Config{
		Logger: log, ShutdownTimeout: cmp.Or(opts.override.ShutdownTimeout, file.ShutdownTimeout),
		LeaseTTL: file.LeaseTTL, Advertise: cmp.Or(opts.override.Advertise, file.Advertise),
	}
	var socket net.Listener
	if address := cmp.Or(opts.override.Monitor, file.Monitor); address != "" {
		if socket, err = listenMonitor(ctx, address); err != nil {
			return err
		}
		defer socket.Close()
		cfg.Advertise = cmp.Or(cfg.Advertise, urlOf(socket))
	}
	if err := checkForwarding(file, socket); err != nil {
		return err
	}
	if cfg.Store, err = storeAt(cmp.Or(opts.override.Store, file.Store), cfg.Logger); err != nil {
		return err
	}
	if err := cfg.Store.Open(running); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cfg.Store.Close()) }()
	positions = newPositions(cfg, path != "")
	if path == "" && !positions.inherits(running, file.Routes[0].ID) {
		opts.single.SkipFormer = true
		if file, err = opts.load(path, transports); err != nil {
			return err
		}
	}
	if err := positions.check(running, file); err != nil {
		return err
	}
	rt, err := runtime.New(cfg, file.Routes...)
	if err != nil {
		return err
	}
	if socket != nil {
		defer serveMonitor(socket, monitor.Handler(rt, cmp.Or(os.Getenv(tokenVariable), file.MonitorToken)), log).Close()
	}

	if err := rt.Start(ctx); err != nil {
		return err
	}
	positions.hold(file)
	defer func() { positions.release() }() // a reload replaces it
	var reloads sync.WaitGroup
	defer reloads.Wait()
	if path != "" {
		watcher := routefile.NewWatcher(path, file, rt, transports)
		watcher.Check = func(f *routefile.File) error {
			return errors.Join(checkForwarding(f, socket), positions.check(running, f))
		}
		watcher.OnApply = positions.hold
		reloads.Go(func() { watcher.Run(running, draining) })
	}
	if rt.WaitLevel(running, runtime.Full) == nil {
		log.Info("ready")
	}
	<-running.Done()
	log.Info("draining; a second signal cancels")
	return rt.Stop(draining)
}

// ballast returns memory that the collector counts as live, but that is never
// touched and so never resident. Without it, a busy route's heap is so small that
// the collector hardly rests. It costs its size in garbage, whereas a higher GOGC
// would multiply all that is in flight.
func ballast() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	return make([]byte, 4<<20)
}
