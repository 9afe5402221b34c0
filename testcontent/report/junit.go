package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/testcontent"
)

// junitExamples keeps a report within what CI servers will display.
const junitExamples = 100

type junitSuites struct {
	XMLName xml.Name     `xml:"testsuites"`
	Suites  []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Details string `xml:",chardata"`
}

// printJUnit writes a suite for each branch.
func printJUnit(w io.Writer, reports testcontent.Reports) error {
	var all junitSuites
	for _, r := range reports {
		class := "bridgectl.verify"
		if len(reports) > 1 {
			class += " " + display.Printable(r.Branch)
		}
		all.Suites = append(all.Suites, newJUnitSuite(class, r))
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

// newJUnitSuite has a test case for each kind of fault, and one for the dumps
// themselves. A case passes only if there is certainly no fault of its kind.
func newJUnitSuite(class string, r *testcontent.Report) junitSuite {
	suite := junitSuite{Name: class, Output: fmt.Sprintf("%s: %s\n%s", r.Verdict, headline(r), strings.Join(append(overview(r), describeOutages(r)...), "\n"))}
	for _, kind := range testcontent.Kinds() {
		c := junitCase{Class: class, Name: "nothing " + string(kind)}
		outcome := &junitOutcome{kindTitle(r, kind), strings.Join(describeKind(r, kind, junitExamples), "\n")}
		switch {
		case slices.Contains(r.Failed, kind):
			c.Failure = outcome
			suite.Failures++
		case r.Count(kind) > 0 || len(r.Doubts) > 0:
			c.Skipped = outcome
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
	}
	for _, check := range r.Checks {
		if isGate(check) && check.Verdict == testcontent.Pass {
			suite.Cases = append(suite.Cases, junitCase{Class: class, Name: check.Demand})
		}
		if check.Verdict == testcontent.Fail && !isKind(check) {
			suite.Cases = append(suite.Cases, junitCase{Class: class, Name: check.Demand, Failure: &junitOutcome{Message: display.Printable(check.Cause)}})
			suite.Failures++
		}
	}
	c := junitCase{Class: class, Name: "dumps are conclusive"}
	if len(r.Doubts) > 0 {
		c.Error = &junitOutcome{display.Count(r.CountDoubts(), "doubt"), strings.Join(describeDoubts(r, junitExamples), "\n")}
		suite.Errors++
	}
	suite.Cases = append(suite.Cases, c)
	suite.Tests = len(suite.Cases)
	return suite
}
