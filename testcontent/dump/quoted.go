package dump

import (
	"fmt"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
)

// quoted reads a payload that is written as a JSON string, as by jq without -r.
func (d *Decoder) quoted(text []byte) (err error) {
	d.json.ResetBytes(text)
	if d.json.Next() != jx.String {
		return invalid(fmt.Sprintf("not a JSON string, as a record of the format %s is", Quoted))
	}
	r := d.add()
	if r.Payload, err = d.text(&d.json); err != nil {
		return err
	}
	if !jsonvalue.AtEnd(&d.json) {
		return invalid("text follows the JSON string")
	}
	return nil
}

// quotedLine looks for a quoted payload outside an array. There, a tool that
// quotes looks the same as a bridge that encodes twice, so only the user can tell.
func quotedLine(c *Chunk) (line int, cause string) {
	for _, s := range c.spans {
		if !s.inArray && jx.DecodeBytes(c.text[s.start:s.end]).Next() == jx.String {
			return s.line, fmt.Sprintf("the payloads are quoted as JSON strings; if the dump tool did that, as jq does without -r, give the format as %s; if it did not, the bridge has encoded them twice", Quoted)
		}
	}
	return 0, ""
}
