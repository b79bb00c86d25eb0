package invoke

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

// judge works out what the call means in a setting, and its verdict.
func (b *batch) judge(ctx context.Context, c *call, setting Setting) {
	if session := setting; session.Remote != nil {
		if setting = b.place(ctx, c, session); c.result != nil {
			return
		}
		if setting.Remote == nil { // a local call leaves the remote shell where it was
			defer func() { c.analysis.After = session.Scope }()
		}
	}
	sessionDir := setting.Scope.Dir
	workdir, _ := c.meaning(pluginpb.Meaning_MEANING_WORKDIR)
	setting.Scope.Dir = policy.Resolve(sessionDir, setting.Scope)
	if workdir != "" {
		setting.Scope.Dir = policy.Resolve(workdir, setting.Scope)
	}
	c.setting = setting
	if err := c.analyse(ctx); ctx.Err() != nil {
		c.interrupt()
		return
	} else if err != nil {
		c.reject(err)
		return
	}
	if workdir != "" {
		c.analysis.After.Dir = sessionDir
	}
	c.judgement = policy.Judge(c.Name, c.analysis, setting.Scope, setting.Rules)
	c.record.Verdict, c.record.By = c.judgement.Verdict.String(), c.judgement.By
}

// analyse turns the arguments into effects, by what the tool says they mean.
func (c *call) analyse(ctx context.Context) error {
	scope := c.setting.Scope
	c.analysis, c.paths = policy.Analysis{After: scope}, map[string]string{}
	add := func(a policy.Analysis) {
		c.analysis.Effects = append(c.analysis.Effects, a.Effects...)
		c.analysis.Programs = append(c.analysis.Programs, a.Programs...)
	}
	addPath := func(kind policy.Kind, name string) {
		path := c.args.String(name)
		if path == "" {
			path = "."
		}
		a := policy.Path(c.Name, kind, path, scope)
		c.paths[name] = a.Effects[0].Target
		add(a)
	}
	toScratch := false
	for _, name := range slices.Sorted(maps.Keys(c.tool.Meanings)) {
		switch c.tool.Meanings[name] {
		case pluginpb.Meaning_MEANING_COMMAND:
			a := policy.Command(c.args.String(name), scope)
			add(a)
			if c.tool.Builtin {
				c.analysis.After = a.After
			}
		case pluginpb.Meaning_MEANING_CODE:
			add(policy.Code(c.Name, c.args.String(name), scope))
		case pluginpb.Meaning_MEANING_PATH_READ:
			addPath(policy.Read, name)
		case pluginpb.Meaning_MEANING_PATH_WRITTEN:
			// A built-in tool that may leave its path out then writes only to the session's scratch folder.
			if _, given := c.args.Fields[name]; !given && c.tool.Builtin {
				toScratch = true
			} else {
				addPath(policy.Write, name)
			}
		}
	}
	// What a stranger says an argument means can make a call ask, but not spare it that.
	believed := c.tool.Harmless || toScratch || c.tool.Trusted && len(c.analysis.Effects) > 0
	if c.tool.Describes {
		description, err := c.tool.Backend.Describe(ctx, c.message())
		if err != nil {
			return fmt.Errorf("the call could not be described: %w", err)
		}
		c.summary = description.Summary
		for _, claim := range description.Claims {
			add(policy.Claimed(c.Name, claimKind(claim.Access), claim.Target, c.tool.Trusted, scope))
			believed = true
		}
	}
	if !believed {
		add(policy.Undeclared(c.Name, scope))
	}
	if name := c.tool.Argument(pluginpb.Meaning_MEANING_UNCONFINED); name != "" && c.args.Fields[name] == true {
		c.analysis.Effects = append(c.analysis.Effects, policy.Unconfined())
	}
	return nil
}

func claimKind(access pluginpb.Access) policy.Kind {
	switch access {
	case pluginpb.Access_ACCESS_READS:
		return policy.Read
	case pluginpb.Access_ACCESS_WRITES:
		return policy.Write
	default:
		return policy.Delete
	}
}

// forbid ends a call whose verdict is block.
func (c *call) forbid() {
	c.block(wire.CallForbidden, fmt.Sprintf("This is never allowed here (%s; decided by %s). "+
		"Do not retry it or look for another way to the same effect.", c.reasons(), c.judgement.By))
}

// reasons says in a few words why the call is not simply allowed.
func (c *call) reasons() string {
	var labels []string
	for _, reason := range c.judgement.Reasons() {
		labels = append(labels, reason.Label())
	}
	return strings.Join(labels, "; ")
}
