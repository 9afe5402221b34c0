package plan

import (
	"context"
	"fmt"

	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/bridgetest/trial"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/http"
	"github.com/bridgectl/bridgectl/transport/open"
)

// openSources makes the senders, and the traffic that they share.
func (p *Plan) openSources(ctx context.Context) (traffic.Sources, traffic.Traffic, error) {
	first, err := p.traffic.Sending(ctx, p.Console, p.send[0], p.patience)
	shared := first.Traffic
	if err != nil {
		return nil, shared, err
	}
	if shared.Count < len(p.send) {
		return nil, shared, fmt.Errorf("the count is only %d, so some of the %d sources would send nothing", shared.Count, len(p.send))
	}
	sources := traffic.Sources{first.To}
	shared.SourceSubjects = []string{shared.Subject}
	for _, url := range p.send[1:] {
		to, err := open.Sender(url, p.Console.Transports())
		if err != nil {
			return nil, shared, fmt.Errorf("%s: %w", urltext.Show(url), err)
		}
		if err := p.traffic.FitSender(to); err != nil {
			return nil, shared, err
		}
		sources = append(sources, to)
		shared.SourceSubjects = append(shared.SourceSubjects, p.traffic.SubjectAt(url))
		if shared.Mix != nil {
			shared.Mix.Fit(to)
		}
	}
	return sources, shared, nil
}

// allDirect reports whether the bridge itself accepts what each source sends, and no broker.
func allDirect(sources traffic.Sources) bool {
	for _, to := range sources {
		if _, direct := to.(*http.Sender); !direct {
			return false
		}
	}
	return true
}

// bypassed reports whether some branch plainly gets what a source sends, with no bridge between.
func bypassed(test trial.Test) bool {
	for i, to := range test.To {
		for _, b := range test.Branches {
			feeds := transport.CapabilitiesOf(to).Address.Feeds(transport.CapabilitiesOf(b.From).Address)
			if feeds != nil && feeds(test.SourceSubjects[i]) {
				return true
			}
		}
	}
	return false
}
