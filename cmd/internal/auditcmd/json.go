package auditcmd

import (
	"encoding/json"
	"io"

	"github.com/bridgectl/bridgectl/analyzers/timing"
	"github.com/bridgectl/bridgectl/audit"
)

type jsonResult struct {
	Files    int           `json:"files"`
	Allowed  int           `json:"allowed"`
	Findings []jsonFinding `json:"findings"`
	Stale    []jsonStale   `json:"stale"`
	jsonNotes
	Errors []string `json:"errors,omitempty"`
}

type jsonFinding struct {
	File    string       `json:"file"`
	Line    int          `json:"line"`
	Column  int          `json:"column"`
	Rule    string       `json:"rule"`
	Class   timing.Class `json:"class"`
	Call    string       `json:"call"`
	Code    string       `json:"code"`
	Message string       `json:"message"`
}

type jsonStale struct {
	List    string `json:"list"`
	Line    int    `json:"line"`
	File    string `json:"file"`
	Code    string `json:"code"`
	MovedTo string `json:"moved_to,omitempty"`
}

func printJSON(w io.Writer, r *audit.Result) error {
	out := jsonResult{Files: r.Files, Allowed: len(r.Allowed), Findings: []jsonFinding{}, Stale: []jsonStale{}, jsonNotes: newJSONNotes(r)}
	for i := range r.Findings {
		f := &r.Findings[i]
		out.Findings = append(out.Findings, jsonFinding{f.File, f.Line, f.Column, f.Rule.Name, f.Class, f.Call, f.Code, f.Message})
	}
	for _, s := range r.Stale {
		stale := jsonStale{List: s.List, Line: s.ListLine, File: s.Path, Code: s.Code}
		if s.MovedTo != nil {
			stale.MovedTo = s.MovedTo.File
		}
		out.Stale = append(out.Stale, stale)
	}
	for _, err := range r.Errors {
		out.Errors = append(out.Errors, err.Error())
	}
	return newEncoder(w).Encode(out)
}

func newEncoder(w io.Writer) *json.Encoder {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc
}
