package policy

import "strings"

// dataPrograms are database shells. Queries that only read are everyday work.
func dataPrograms() family {
	shell := func(query, values string) behaviour {
		return program{values: query + " " + values, attached: "-p", writes: "-o --output", needs: databaseAccess,
			does: custom(func(c *call) { c.query(c.all(query)) })}
	}
	return family{
		"psql pgcli":          when{"-f --file", ReasonDatabase, shell("-c --command", "-h -U -d -p -v -F -P")},
		"mysql mariadb mycli": shell("-e --execute", "-h -u -D -P"),
		"sqlite3 duckdb": program{values: "-cmd -c -separator", words: true, does: when{"-init", ReasonDatabase, custom(func(c *call) {
			c.touch(reading, first(c.operands))
			c.query(append(c.all("-cmd -c"), after(c.operands, 1)...))
		})}},
		"redis-cli valkey-cli": program{values: "-h -p -n -a -u --pattern", leading: true, does: custom(redis)},

		"pg_dump pg_dumpall mysqldump": program{writes: "-f --file --result-file", needs: databaseAccess, does: looks},
		"dropdb dropuser":              ReasonDestroyData,

		"createdb createuser pg_restore mysqladmin mongo mongosh mongorestore sqlcmd cqlsh clickhouse-client": ReasonDatabase,

		"flyway liquibase goose dbmate migrate diesel sqlx": mentions{"status info validate version", looks, ReasonDatabase},
	}
}

func (c *call) query(statements []string) {
	for _, sql := range append(statements, c.in.text) {
		if !onlyReads(sql) {
			c.flag(ReasonDatabase)
			return
		}
	}
}

// onlyReads reports whether every statement starts as a query and none holds a
// word that changes data.
func onlyReads(sql string) bool {
	const queries = `select with explain show describe desc values table pragma use \d* \l* \x \conninfo \timing ` +
		".tables .schema .headers .header .mode .indexes .databases .dump .width"
	const changes = "insert update delete drop truncate alter create grant revoke into copy call attach setval " +
		"pg_terminate_backend pg_cancel_backend lo_export lo_unlink dblink dblink_exec writefile readfile load_extension"
	sql = strings.ReplaceAll(strings.ToLower(sql), "show create", "show")
	if hasHole(sql) {
		return false
	}
	if sql = withoutStrings(sql); anyAmong(wordsOf(sql), changes) {
		return false
	}
	for statement := range strings.SplitSeq(strings.NewReplacer(`\`, `;\`, "\n.", ";.").Replace(sql), ";") {
		start := first(strings.Fields(statement))
		if start != "" && !fits(start, queries) || start == "pragma" && strings.Contains(statement, "=") {
			return false
		}
	}
	return true
}

// withoutStrings empties quoted values, unless the text has anything that
// dialects read differently and that could hide a quote.
func withoutStrings(sql string) string {
	if strings.ContainsAny(sql, "\\$\"`#[") || strings.Contains(sql, "--") || strings.Contains("\n"+sql, "\n.") || strings.Contains(sql, "/*") {
		return sql
	}
	pieces := strings.Split(sql, "'")
	for i := 1; i < len(pieces)-1; i += 2 {
		pieces[i] = ""
	}
	return strings.Join(pieces, "'")
}

func redis(c *call) {
	const reads = "ping info get mget keys scan exists type ttl dbsize hget hgetall hkeys hlen llen lrange smembers scard zrange zcard strlen xlen"
	if command := strings.ToLower(first(c.operands)); !among(command, reads) && (command != "" || c.in.text != "" || c.has("--eval")) {
		c.flag(ReasonDatabase)
	}
}
