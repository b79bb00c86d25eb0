package files

import (
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/sidecar/sidecar/internal/gitignore"
	"github.com/sidecar/sidecar/sdk"
)

// withRulesFile adds the rules of a file, if it can be read, that apply below folder.
func withRulesFile(rules gitignore.Rules, folder, name string) gitignore.Rules {
	file, _, err := openJudged(filepath.Join(folder, name))
	if err != nil {
		return rules
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.LimitReader(file, gitignore.MaxFileBytes))
	return withRules(rules, folder, data)
}

func withRules(rules gitignore.Rules, folder string, data []byte) gitignore.Rules {
	return rules.With(folder, charsetOf(data).decode(data))
}

// repositoryRules start a repository afresh: an outer one's rules do not reach into it.
func repositoryRules(root string) gitignore.Rules {
	return withRulesFile(nil, root, filepath.Join(".git", "info", "exclude"))
}

// inheritedRules returns the rules that reach folder from above it in its repository.
// An ignored folder inherits none, since it was asked for by name.
func inheritedRules(folder string) (rules gitignore.Rules, inRepository bool) {
	if _, err := statFollowing(filepath.Join(folder, ".git")); err == nil {
		return repositoryRules(folder), true
	}
	parent := filepath.Dir(folder)
	if parent == folder {
		return nil, false
	}
	if rules, inRepository = inheritedRules(parent); !inRepository {
		return nil, false
	}
	if rules = withRulesFile(rules, parent, ".gitignore"); rules.Ignore(folder, true) {
		return nil, true
	}
	return rules, true
}

// credentials are known by identity, so that another spelling or a link does not reveal one.
type credentials struct {
	files []fs.FileInfo
	// scratch is the session's own folder, which may lie in the host's home.
	scratch fs.FileInfo
}

func credentialsOf(call *sdk.Call) credentials {
	var c credentials
	for _, path := range call.Credentials {
		if info, err := statFollowing(path); err == nil {
			c.files = append(c.files, info)
		}
	}
	c.scratch, _ = statFollowing(call.ScratchDir) // may not exist
	return c
}

func (c credentials) include(entry fs.FileInfo) bool {
	return slices.ContainsFunc(c.files, func(file fs.FileInfo) bool { return sameFile(file, entry) })
}

// cover reports whether path is a credential or lies in one.
func (c credentials) cover(path string) bool {
	if info, err := statFollowing(path); err == nil {
		if c.include(info) {
			return true
		}
		if sameFile(info, c.scratch) {
			return false
		}
	}
	parent := filepath.Dir(path)
	return parent != path && c.cover(parent)
}
