package apidoc

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/sidecar/sidecar/sdk/wire"
)

var update = flag.Bool("update", false, "rewrite the generated files")

func TestGeneratedFilesAreCurrent(t *testing.T) {
	openrpc, err := OpenRPC()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string][]byte{"docs/methods.md": Markdown(), "sdk/wire/openrpc.json": openrpc, "sdk/ts/src/wire.ts": TypeScript()} {
		file := "../../../" + path
		if *update {
			if err := os.WriteFile(file, want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		got, err := os.ReadFile(file)
		if err != nil || !bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want) {
			t.Errorf("%s is stale or missing; run `%s`", path, Update)
		}
	}
}

func TestSchemaAcceptsRealValuesAndRefusesWrongOnes(t *testing.T) {
	document, err := OpenRPC()
	if err != nil {
		t.Fatal(err)
	}
	var parsed struct {
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}
	if err := json.Unmarshal(bytes.ReplaceAll(document, []byte("#/components/schemas/"), []byte("#/$defs/")), &parsed); err != nil {
		t.Fatal(err)
	}
	receipt, err := (&jsonschema.Schema{Ref: "#/$defs/Receipt", Defs: parsed.Components.Schemas}).Resolve(nil)
	if err != nil {
		t.Fatal(err) // Every reference of every type is resolved here.
	}
	for value, valid := range map[wire.Receipt]bool{
		{Status: "queued"}:                           true,
		{Status: "terminal", Outcome: new("failed")}: true,
		{Status: "terminal", Outcome: new("maybe")}:  false,
		{Status: "lost"}:                             false,
	} {
		encoded, _ := json.Marshal(value)
		var instance any
		if err := json.Unmarshal(encoded, &instance); err != nil {
			t.Fatal(err)
		}
		if err := receipt.Validate(instance); (err == nil) != valid {
			t.Errorf("%s: valid should be %v, got error %v", encoded, valid, err)
		}
	}
}
