package cli

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/sidecar/sidecar/host/cli/console"
)

// printList prints items as a table with a line each, or as JSON lines.
func printList[T any](items []T, asJSON bool, ifEmpty string, header []string, row func(T) []string) error {
	if asJSON {
		for _, item := range items {
			if err := printJSON(item); err != nil {
				return err
			}
		}
		return nil
	}
	if len(items) == 0 {
		_, err := fmt.Println(ifEmpty)
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.Join(header, "\t")) // Flush reports
	flatten := strings.NewReplacer("\n", `\n`, "\t", " ")
	for _, item := range items {
		cells := row(item)
		for i, cell := range cells {
			cells[i] = flatten.Replace(console.Escape(cell))
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// clock shows the wire's time as local time.
func clock(seconds float64) string { return time.Unix(int64(seconds), 0).Format(time.DateTime) }
