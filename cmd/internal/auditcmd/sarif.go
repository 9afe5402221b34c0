package auditcmd

import (
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/bridgectl/bridgectl/analyzers/timing"
	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
)

// The part of SARIF 2.1.0 that the audit writes.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool        sarifTool         `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		ColumnKind  string            `json:"columnKind"`
		Results     []sarifResult     `json:"results"`
		Properties  jsonNotes         `json:"properties"`
	}
	sarifTool struct {
		Driver sarifDriver `json:"driver"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
		FullDescription  sarifText `json:"fullDescription"`
		Help             sarifText `json:"help"`
	}
	sarifText struct {
		Text     string `json:"text"`
		Markdown string `json:"markdown,omitempty"`
	}
	sarifInvocation struct {
		ExecutionSuccessful bool                `json:"executionSuccessful"`
		Notifications       []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   string    `json:"level"`
		Message sarifText `json:"message"`
	}
	sarifResult struct {
		RuleID              string            `json:"ruleId"`
		Level               string            `json:"level"`
		Message             sarifText         `json:"message"`
		Locations           []sarifLocation   `json:"locations"`
		PartialFingerprints map[string]string `json:"partialFingerprints"`
	}
	sarifLocation struct {
		Physical sarifPhysicalLocation `json:"physicalLocation"`
	}
	sarifPhysicalLocation struct {
		Artifact sarifArtifact `json:"artifactLocation"`
		Region   sarifRegion   `json:"region"`
	}
	sarifArtifact struct {
		URI       string `json:"uri"`
		URIBaseID string `json:"uriBaseId"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn,omitempty"`
		EndColumn   int `json:"endColumn,omitempty"`
	}
)

func printSARIF(w io.Writer, r *audit.Result) error {
	const stale = "An allowlist entry matches no finding."
	rules := append(each(timing.Rules(), func(rule *timing.Rule) sarifRule {
		return newSARIFRule(rule.Name, rule.Summary, explain(rule))
	}), newSARIFRule(audit.StaleRule, stale, staleTopic.text))

	return newEncoder(w).Encode(sarifLog{
		Schema:  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		Version: "2.1.0",
		Runs: []sarifRun{{
			// One name for both programs, so that changing over keeps a host's alerts.
			Tool: sarifTool{sarifDriver{Name: "timingaudit", Version: app.Version(), Rules: rules}},
			Invocations: []sarifInvocation{{
				ExecutionSuccessful: r.Sure() == nil,
				Notifications:       sarifNotifications(r),
			}},
			ColumnKind: "utf16CodeUnits",
			Results:    each(annotations(r), newSARIFResult),
			Properties: newJSONNotes(r),
		}},
	})
}

func sarifNotifications(r *audit.Result) (all []sarifNotification) {
	for _, err := range r.Errors {
		all = append(all, sarifNotification{"error", sarifMessage(err.Error())})
	}
	prefix := repositoryPrefix(r.Root)
	for _, g := range r.Unmatched {
		text := fmt.Sprintf("%s:%d: %s", path.Join(prefix, g.Config), g.Line, unmatchedMessage(g))
		all = append(all, sarifNotification{"warning", sarifMessage(text)})
	}
	return all
}

func newSARIFRule(id, summary, help string) sarifRule {
	return sarifRule{id, sarifText{Text: summary}, sarifText{Text: summary}, sarifText{help, help}}
}

func newSARIFResult(a annotation) sarifResult {
	return sarifResult{
		RuleID:  a.rule,
		Level:   "error",
		Message: sarifMessage(a.text()),
		Locations: []sarifLocation{{sarifPhysicalLocation{
			sarifArtifact{URI: (&url.URL{Path: a.file}).String(), URIBaseID: "%SRCROOT%"},
			sarifRegion{a.line, a.column, a.endColumn},
		}}},
		PartialFingerprints: map[string]string{"timingSite/v1": a.fingerprint},
	}
}

// sarifMessage keeps code such as waits[i](1) from being read as a link, which
// SARIF allows even in plain text.
func sarifMessage(text string) sarifText {
	return sarifText{Text: strings.ReplaceAll(text, "](", "] (")}
}
