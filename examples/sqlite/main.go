// Sqlite is a plugin that runs SQL on one database. It describes each statement
// to the host, so that, once it is trusted, a SELECT runs while a DROP asks.
//
//	[plugins.sqlite]
//	command = ["/path/to/sqlite"]
//	trusted = true
//	settings = { database = "data.db" }  # relative to the project
package main

import (
	"context"

	"github.com/sidecar/sidecar/sdk"
)

type sqlArgs struct {
	SQL    string `json:"sql" jsonschema:"one SQLite statement"`
	Params []any  `json:"params,omitempty" jsonschema:"values for its ? placeholders"`
}

func newPlugin() *sdk.Plugin {
	p := &sdk.Plugin{Name: "sqlite"}
	sdk.Add(p, sdk.Tool[sqlArgs]{
		Name:        "sql",
		Description: "Run one statement on the project's SQLite database. The table sqlite_schema lists what it holds.",
		Describe: func(ctx context.Context, call *sdk.Call, args sqlArgs) (*sdk.Description, error) {
			plan, err := planCall(ctx, call, args)
			if err != nil {
				return nil, err
			}
			return plan.description(), nil
		},
		Run: func(ctx context.Context, call *sdk.Call, args sqlArgs) (any, error) {
			plan, err := planCall(ctx, call, args)
			if err != nil {
				return nil, err
			}
			// What was described as a read cannot write, even if the plan is wrong.
			db, err := open(ctx, plan.database, len(plan.changed) > 0)
			if err != nil {
				return nil, err
			}
			defer db.close()
			return db.run(ctx, plan.statement.text, args.Params)
		},
	})
	return p
}

func main() { newPlugin().Serve() }
