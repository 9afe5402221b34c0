package plan

import (
	"errors"
	"slices"

	"github.com/bridgectl/bridgectl/bridgetest/trial"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// fitKeys has a test send keys only if every source takes them, and expect them
// only at the branches that have them.
func (p *Plan) fitKeys(test *trial.Test) error {
	if slices.ContainsFunc(test.To, func(to transport.Sender) bool { return !transport.CapabilitiesOf(to).Keys }) {
		test.Keys = 0
	}
	for i := range test.Branches {
		b := &test.Branches[i]
		if test.Keys > 0 && !transport.CapabilitiesOf(b.From).Keys {
			b.Checks.IgnoreKeys = true
		}
		byKey := b.Checks.OrderBy == testcontent.OrderByKey
		switch {
		case byKey && test.Keys == 0 && test.From == nil:
			return errors.New("--order-by key needs keys, so every --send must be a Kafka topic, and --keys above 0")
		case !byKey && (b.Checks.Ordered || b.Checks.OrderBy != "") && !p.traffic.KeysGiven:
			test.Keys = min(test.Keys, 1) // Kafka keeps no order between keys
		}
	}
	return nil
}
