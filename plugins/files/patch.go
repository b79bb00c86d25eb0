package files

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/sidecar/sidecar/sdk"
)

const maxReplacements = 100_000

type patchArgs struct {
	Path       string `json:"path" sidecar:"write" jsonschema:"The file, absolute or relative to the working directory"`
	OldString  string `json:"old_string" jsonschema:"The exact text to replace, with enough around it to occur only once"`
	NewString  string `json:"new_string" jsonschema:"What to put there; empty to delete"`
	ReplaceAll bool   `json:"replace_all,omitempty" jsonschema:"Replace every occurrence"`
	Mode       string `json:"mode,omitempty" jsonschema:"Optional; the only mode is replace"`
}

type patchResult struct {
	Success       bool     `json:"success"`
	Diff          string   `json:"diff,omitempty"`
	FilesModified []string `json:"files_modified,omitempty"`
	Error         string   `json:"error,omitempty"`
}

func (t *tools) patch(ctx context.Context, call *sdk.Call, args patchArgs) (any, error) {
	result, err := t.applyPatch(ctx, call, args)
	if err != nil && ctx.Err() == nil {
		return failed(patchResult{Error: err.Error()})
	} else if err != nil {
		return nil, err
	}
	return withDiff(result, result.Diff)
}

func (t *tools) applyPatch(ctx context.Context, call *sdk.Call, args patchArgs) (*patchResult, error) {
	defer t.locks.lock(call.Path("path"))()
	o, edits, err := t.planPatch(ctx, call, args)
	if err != nil {
		return nil, err
	}
	text, err := udiff.Apply(o.text, edits)
	if err != nil {
		return nil, err
	}
	diff, err := o.diff(edits)
	if err != nil {
		return nil, err
	}
	if _, err := t.commit(ctx, call, o, o.charset.encode(text)); err != nil {
		return nil, err
	}
	return &patchResult{Success: true, Diff: diff, FilesModified: []string{o.name}}, nil
}

func (t *tools) previewPatch(ctx context.Context, call *sdk.Call, args patchArgs) (string, error) {
	o, edits, err := t.planPatch(ctx, call, args)
	if err != nil {
		return "", err
	}
	return o.diff(edits)
}

func (t *tools) planPatch(ctx context.Context, call *sdk.Call, args patchArgs) (*original, []udiff.Edit, error) {
	from, to := toLF(args.OldString), toLF(args.NewString)
	switch {
	case args.Mode != "" && args.Mode != "replace":
		return nil, nil, errors.New(`the only mode is "replace": give path, old_string and new_string, one call for each edit`)
	case from == "":
		return nil, nil, errors.New("old_string is empty; give the text to replace, or use write_file")
	case from == to:
		return nil, nil, errors.New("old_string and new_string are the same, line ends aside, so there is nothing to change")
	}
	o, err := t.load(ctx, call)
	if err != nil {
		return nil, nil, err
	}
	switch {
	case o.info == nil:
		if similar := t.disks.similar(ctx, call, o.path); len(similar) > 0 {
			return nil, nil, fmt.Errorf("%s does not exist; similar names: %s", o.name, strings.Join(similar, ", "))
		}
		return nil, nil, fmt.Errorf("%s does not exist; create it with write_file", o.name)
	case o.binary:
		return nil, nil, fmt.Errorf("%s is a binary file, and patch edits only text", o.name)
	case !o.decodesExactly():
		return nil, nil, fmt.Errorf("%s is malformed UTF-16, which an edit would damage; use the terminal", o.name)
	case !isASCII(to) && isLegacy(o.text):
		return nil, nil, fmt.Errorf("%s is not UTF-8, so old_string and new_string must keep to ASCII; or convert it first, such as with iconv", o.name)
	}
	text := toLF(o.text)
	if err := checkMatches(o.name, text, from, to, args.ReplaceAll); err != nil {
		return nil, nil, err
	}
	return o, wholeLines(o.text, replacements(o.text, text, from, to)), nil
}

func checkMatches(name, text, from, to string, all bool) error {
	count := strings.Count(text, from)
	if count == 0 {
		if nearest := nearestMatch(text, from); nearest != "" {
			return fmt.Errorf("old_string is not in %s; it must match exactly, white space too. The nearest match is:%s", name, nearest)
		}
		return fmt.Errorf("old_string is not in %s, nor is anything like it; read the file again", name)
	}
	// Count leaves out overlapping matches, which are as ambiguous.
	if !all && strings.Contains(text[strings.Index(text, from)+1:], from) {
		return fmt.Errorf("old_string occurs %d times in %s, at lines %s; add surrounding text to pick one, or set replace_all",
			max(count, 2), name, matchLines(text, from))
	}
	if count > maxReplacements || int64(len(text))+int64(count)*int64(len(to)-len(from)) > maxEditBytes {
		return fmt.Errorf("a patch may make %d replacements and a file of %d MiB, and this one goes beyond; use the terminal", maxReplacements, maxEditBytes>>20)
	}
	return nil
}

func matchLines(text, wanted string) string {
	var numbers []string
	for line := 1; ; {
		at := strings.Index(text, wanted)
		if at < 0 {
			return strings.Join(numbers, ", ")
		}
		if len(numbers) == 20 {
			return strings.Join(numbers, ", ") + " and more"
		}
		numbers = append(numbers, strconv.Itoa(line+strings.Count(text[:at], "\n")))
		line += strings.Count(text[:at+1], "\n")
		text = text[at+1:]
	}
}
