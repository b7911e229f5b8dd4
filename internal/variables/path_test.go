package variables_test

import (
	"fmt"
	"testing"

	"github.com/mcp-conform/mcp-conform/internal/variables"
)

func TestPath(t *testing.T) {
	data := map[string]any{"a.b": []any{"x"}, "json": `Made: {"ids":[7]}`, "prose": "Created issue ISS-12."}
	for written, wanted := range map[string]string{
		`r["a.b"][0]`: "x", "r.json.ids[0]": "7", "r.prose[2]": "ISS-12",
		`r["a.b"][1]`: "", "r.prose[3]": "", "r.prose.id": "", "r.none": "",
	} {
		path, ok := variables.ParsePath(written)
		value, found := path.In(map[string]any{"r": data})
		if !ok || path.String() != written || found != (wanted != "") || (found && fmt.Sprint(value) != wanted) {
			t.Errorf("%s leads to %v, not %q", written, value, wanted)
		}
	}
}
