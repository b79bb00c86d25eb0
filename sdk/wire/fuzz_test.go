package wire

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func checkDetail(t *testing.T, detail string) {
	if utf8.RuneCountInString(detail) > maxDetailRunes || !utf8.ValidString(detail) || strings.ContainsFunc(detail, unicode.IsControl) {
		t.Errorf("%q is not one short line", detail)
	}
}

func FuzzADetailKeepsItsCauseAndMend(f *testing.F) {
	f.Add("cwd", "short", "")
	f.Add("100%s", strings.Repeat("é", 200), "two\nlines\xff")
	f.Add(strings.Repeat("key", 99), strings.Repeat("a", 99), strings.Repeat("\x00", 99))
	f.Fuzz(func(t *testing.T, field, first, second string) {
		refused := Invalid(field, "%v is over %d bytes, which is the cause, in %q; this is the mend", errors.New(first), 1024, second).Data
		checkDetail(t, refused.Detail)
		if !strings.Contains(refused.Detail, " is over 1024 bytes, which is the cause, in \"") || !strings.HasSuffix(refused.Detail, "\"; this is the mend") {
			t.Errorf("mangled: %s", refused.Detail)
		}
		if utf8.RuneCountInString(refused.Field) > maxFieldRunes || len(field) <= maxFieldRunes && refused.Field != field {
			t.Errorf("the field is %q", refused.Field)
		}
	})
}

func decodeText[P any](raw []byte) (params P, object map[string]json.RawMessage, err error) {
	if object, err = Object(raw); err == nil {
		params, err = Decode[P](object)
	}
	return params, object, err
}

func checkDecode[P any](t *testing.T, raw []byte) {
	params, object, err := decodeText[P](raw)
	if err != nil {
		if checkDetail(t, err.Error()); !errors.Is(err, InvalidParams) {
			t.Errorf("%T: %#v", params, err)
		}
		return
	}
	for _, field := range Fields(reflect.TypeFor[P]()) {
		given, value := object[field.Key] != nil && string(object[field.Key]) != "null", reflect.ValueOf(params).FieldByIndex(field.index)
		if !given && (field.Required || !value.IsZero()) || given && field.Enum != nil && !slices.Contains(field.Enum, value.String()) {
			t.Errorf("%T: %s was taken as %v", params, field.Key, value)
		}
		delete(object, field.Key)
	}
	if len(object) > 0 {
		t.Errorf("%T: unknown keys passed: %s", params, object)
	}
	first, err := json.Marshal(params)
	again, _, errAgain := decodeText[P](first)
	if second, _ := json.Marshal(again); err != nil || errAgain != nil || string(first) != string(second) {
		t.Errorf("%s came back as %s: %v, %v", first, second, err, errAgain)
	}
}

func FuzzDecodeIsStrictAndRoundTrips(f *testing.F) {
	for _, seed := range []string{
		`null`, `[]`, `{"Session_id":"s"}`, `{"session_id":"s","text":"hi","attachments":[{"path":"a"}]}`,
		`{"source":"tui","max_turns":3,"toolsets":[],"client_env":{"A":"b"},"skills":[],"tools":[{"name":"t","input_schema":{}}]}`,
		`{"session_id":"s","prompt_id":"p","choice":"once","execution_generation":1}`, `{"session_id":"s","name":"t","args":{"a":[1e9]}}`,
		`{"session_id":"s","request_id":"r","expected_revision":0,"operation":"rename","payload":{"title":"t"}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		checkDecode[CreateParams](t, raw)
		checkDecode[SubmitParams](t, raw)
		checkDecode[RespondParams](t, raw)
		checkDecode[CallParams](t, raw)
		checkDecode[MutateParams](t, raw)
	})
}
