package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/sdk"
)

// schema is the target of CREATE, ALTER and DROP, besides the table that they name.
const schema = "sqlite_schema"

// readingPragmas are the only ones that run. Some others act as soon as they are compiled.
var readingPragmas = []string{
	"TABLE_LIST", "TABLE_INFO", "TABLE_XINFO", "INDEX_LIST", "INDEX_INFO", "INDEX_XINFO",
	"FOREIGN_KEY_LIST", "FOREIGN_KEY_CHECK", "INTEGRITY_CHECK", "QUICK_CHECK",
}

// plan is what a statement would touch, by table.
type plan struct {
	database      string
	statement     statement
	read, changed map[string]bool
}

func planCall(ctx context.Context, call *sdk.Call, args sqlArgs) (p *plan, err error) {
	p = &plan{read: map[string]bool{}, changed: map[string]bool{}}
	if p.database, err = databasePath(call); err != nil {
		return nil, err
	}
	if p.statement, err = parse(args.SQL); err != nil {
		return nil, err
	}
	switch words := p.statement.words; words[0] {
	case "SELECT", "VALUES", "WITH", "INSERT", "REPLACE", "UPDATE", "DELETE", "CREATE", "ALTER", "DROP":
		return p, p.explain(ctx, args.Params)
	case "PRAGMA":
		if len(words) < 2 || !slices.Contains(readingPragmas, words[1]) {
			return nil, fmt.Errorf("only these pragmas are available: %s", strings.ToLower(strings.Join(readingPragmas, ", ")))
		}
		p.read[schema] = true
		return p, nil
	default:
		return nil, fmt.Errorf("%s is not available: each call is one transaction on one database", words[0])
	}
}

// explain has SQLite compile the statement, and reads the tables off the program.
// That sees through CTEs, views, triggers and cascades as no parser of ours would.
func (p *plan) explain(ctx context.Context, params []any) error {
	db, err := open(ctx, p.database, false)
	if err != nil {
		return err
	}
	defer db.close()
	tables := map[any]string{int64(1): schema} // by root page; an index counts as its table
	_, err = db.each(ctx, "SELECT rootpage, tbl_name FROM sqlite_schema WHERE rootpage > 0", nil, func(row []any) bool {
		tables[row[0]] = fmt.Sprint(row[1])
		return true
	})
	if err != nil {
		return err
	}
	note := func(set map[string]bool, rootPage any) {
		if name, ok := tables[rootPage]; ok {
			set[name] = true
		}
	}
	writes := false
	_, err = db.each(ctx, "EXPLAIN "+p.statement.text, params, func(row []any) bool {
		const p2IsRegister = 0x10 // as for a table that the statement itself makes
		opcode, p1, p2, p4 := row[1], row[2], row[3], row[5]
		flags, _ := row[6].(int64)
		switch opcode {
		case "Transaction":
			writes = writes || p2 != int64(0)
		case "OpenRead", "ReopenIdx":
			note(p.read, p2)
		case "OpenWrite":
			if flags&p2IsRegister == 0 {
				note(p.changed, p2)
			}
		case "Clear", "Destroy":
			note(p.changed, p1)
		case "DropTable", "DropTrigger":
			p.changed[fmt.Sprint(p4)] = true
		case "VUpdate":
			p.changed["virtual tables"] = true
		}
		return true
	})
	if writes && len(p.changed) == 0 {
		p.changed[schema] = true
	}
	return err
}

func (p *plan) description() *sdk.Description {
	change := sdk.Writes
	if p.statement.removes() {
		change = sdk.Destroys
	}
	var parts []*sdk.Description
	if len(p.changed) > 0 {
		parts = append(parts, change("", slices.Sorted(maps.Keys(p.changed))...))
	}
	maps.DeleteFunc(p.read, func(table string, _ bool) bool { return p.changed[table] })
	if len(p.read) > 0 || len(parts) == 0 {
		parts = append(parts, sdk.Reads("", slices.Sorted(maps.Keys(p.read))...))
	}
	return sdk.Together(p.statement.text, parts...)
}
