package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"modernc.org/sqlite"
)

// openDB returns a database whose connections compile each statement once. The
// driver would do so at every use, which takes longer than to run most of them.
func openDB(dsn string) (*sql.DB, error) {
	plain, err := sqlite.NewConnector(dsn)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector{plain}), nil
}

type connector struct{ driver.Connector }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &preparedConn{driverConn: conn.(driverConn), statements: map[string]statement{}}, nil
}

// A driverConn is what database/sql uses of the driver's connection.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
	driver.Validator
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// A preparedConn keeps the statements that have parameters. That leaves out pragmas,
// some of which act when they are compiled. Close a query's rows before it runs again.
type preparedConn struct {
	driverConn
	statements map[string]statement
}

// maxPrepared is more than the store has, but for queries that list IDs.
const maxPrepared = 64

func (c *preparedConn) keeps(query string, args []driver.NamedValue) bool {
	return len(args) > 0 && (len(c.statements) < maxPrepared || c.statements[query] != nil)
}

func (c *preparedConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if !c.keeps(query, args) {
		return c.driverConn.ExecContext(ctx, query, args)
	}
	s, err := c.prepared(ctx, query)
	if err != nil {
		return nil, err
	}
	return s.ExecContext(ctx, args)
}

func (c *preparedConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if !c.keeps(query, args) {
		return c.driverConn.QueryContext(ctx, query, args)
	}
	s, err := c.prepared(ctx, query)
	if err != nil {
		return nil, err
	}
	return s.QueryContext(ctx, args)
}

func (c *preparedConn) prepared(ctx context.Context, query string) (statement, error) {
	if c.statements[query] == nil {
		s, err := c.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		c.statements[query] = s.(statement)
	}
	return c.statements[query], nil
}

func (c *preparedConn) Close() (err error) {
	for _, s := range c.statements {
		err = errors.Join(err, s.Close())
	}
	return errors.Join(err, c.driverConn.Close())
}
