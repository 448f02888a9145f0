"""The `Table` that analyses return, and the formats that it can be printed in."""

from regretlab.tables.table import Format, Table, TableColumn

__all__ = ["Format", "Table", "TableColumn"]
