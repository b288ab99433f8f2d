package sqlitefile

import (
	"cmp"
	"fmt"

	"github.com/ncruces/go-sqlite3"
)

// The driver's own interface is used, because database/sql allocates for every value of every row.

// Query runs a statement, and calls each for every row.
func Query(db *sqlite3.Conn, sql string, args []any, each func(row *sqlite3.Stmt)) error {
	statement, _, err := db.Prepare(sql)
	if err != nil {
		return err
	}
	defer statement.Close()
	return Run(statement, args, each)
}

// Run is Query for a prepared statement. each may be nil.
func Run(statement *sqlite3.Stmt, args []any, each func(row *sqlite3.Stmt)) error {
	for i, arg := range args {
		var err error
		switch arg := arg.(type) {
		case int64:
			err = statement.BindInt64(i+1, arg)
		case float64:
			err = statement.BindFloat(i+1, arg)
		case string:
			err = statement.BindText(i+1, arg)
		default:
			err = fmt.Errorf("cannot bind a %T", arg)
		}
		if err != nil {
			return err
		}
	}
	for statement.Step() {
		if each != nil {
			each(statement)
		}
	}
	return cmp.Or(statement.Err(), statement.Reset())
}
