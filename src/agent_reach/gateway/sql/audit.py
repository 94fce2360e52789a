"""What a server says of an account's rights, and of its tables. Nothing is changed to find out."""

import re
from collections.abc import Iterable

from sqlalchemy import Connection, text

from agent_reach.gateway.sql.backends import MYSQL

_POSTGRESQL_RIGHTS = r"""
SELECT 'SUPERUSER' FROM pg_roles WHERE rolname = current_user AND rolsuper
UNION ALL
SELECT 'the role ' || rolname FROM pg_roles
WHERE rolname IN ('pg_write_server_files', 'pg_execute_server_program') AND pg_has_role(oid, 'USAGE')
UNION ALL
SELECT 'changes to ' || c.oid::regclass FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'f') AND n.nspname NOT LIKE 'pg\_%' AND n.nspname <> 'information_schema'
  AND (has_table_privilege(c.oid, 'DELETE, TRUNCATE') OR has_any_column_privilege(c.oid, 'INSERT, UPDATE')
       OR pg_has_role(c.relowner, 'USAGE'))
UNION ALL
SELECT 'CREATE in the schema ' || nspname FROM pg_namespace
WHERE nspname NOT LIKE 'pg\_%' AND has_schema_privilege(oid, 'CREATE')
UNION ALL
SELECT 'CREATE in the database' WHERE has_database_privilege(current_database(), 'CREATE')
"""
_MYSQL_WITHOUT_TRANSACTIONS = """
SELECT t.table_schema, t.table_name, t.table_schema = DATABASE()
FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine
WHERE e.transactions <> 'YES' AND t.table_name = :name
"""
_GRANT = re.compile(r"GRANT (.+?) ON (.+?) TO ")
_COLUMN_LIST = re.compile(r" \((?:`[^`]*`|[^)`])*\)")
_READING = {"USAGE", "SELECT", "SHOW VIEW", "SHOW DATABASES", "SHOW CREATE ROUTINE", "SHOW_ROUTINE", "PROCESS"}


def writing_rights(connection: Connection) -> list[str]:
    """A read-only transaction is no proof: it lets through MariaDB's INTO OUTFILE, and a superuser's COPY."""
    if connection.dialect.name == "postgresql":
        rights = list(connection.execute(text(_POSTGRESQL_RIGHTS)).scalars())
        return ["SUPERUSER"] if "SUPERUSER" in rights else rights
    rights = []
    if connection.dialect.name in MYSQL:
        # Unlike information_schema, this includes the active roles. Its lines may end in a password's hash.
        for grant in filter(None, map(_GRANT.match, connection.exec_driver_sql("SHOW GRANTS").scalars())):
            names = (name.strip() for name in _COLUMN_LIST.sub("", grant[1]).split(","))
            rights += [f"{name} on {grant[2].replace('`', '')}" for name in names if name not in _READING]
    return rights


def without_transactions(connection: Connection, tables: Iterable[str]) -> list[str]:
    """Those of the tables that a rollback does not restore, such as MyISAM's."""
    if connection.dialect.name not in MYSQL:
        return []
    return [
        table
        for table in tables
        for schema, name, own in connection.execute(text(_MYSQL_WITHOUT_TRANSACTIONS), {"name": table.split(".")[-1]})
        if table == f"{schema}.{name}" or (own and table == name)
    ]
