"""The parameters as columns of a table of cells."""

from collections.abc import Sequence

from regretlab.store.stored import Labels, StoredRows, listed, parameters_of
from regretlab.tables import Table, TableColumn

MARKS = ("capped", "note")  # the columns that say to which rows a table's notes apply


def with_parameters(table: Table, results: StoredRows, columns: Labels) -> Table:
    """Add a key for each parameter that varies in the folder, and keep the chosen columns.

    A parameter that does not vary is added if it is chosen. Where rows compare two policies, the
    second one's parameters are `versus_KEY`.
    """
    keys = {key for row in table for key in row}
    added: dict[str, list[object]] = {}
    shown = []
    for each in parameters_of(results):
        if not each.varies and columns is None:
            continue
        for side in [
            each.owner,
            *(["versus"] if each.owner == "policy" and "versus" in keys else []),
        ]:
            values = [each.values.get(row[side]) for row in table]
            name = each.name if side == each.owner else f"versus_{each.key}"
            if _contradicts(table, name, values) or name in added:
                name = each.name_beside({*keys, *added})
            if each.varies or name in comma_separated(columns):
                added[name] = values
                if each.is_numeric and side == each.owner and name not in keys:
                    shown.append(TableColumn(name, name))
    for index, row in enumerate(table):
        labels = {key: row[key] for key in ("instance", "policy", "versus") if key in row}
        table[index] = labels | {name: values[index] for name, values in added.items()} | row
    after_policy = [column.key for column in table.columns].index("policy") + 1
    if "versus" not in keys:
        table.columns[after_policy:after_policy] = shown
    return chosen(table, columns)


def chosen(table: Table, columns: Labels) -> Table:
    """The chosen columns. The rounded formats also keep the `MARKS` that some row has."""
    if columns is None:
        return table
    is_key = any(columns == column.key for column in table.columns)  # A label may hold commas.
    kept = table.select(
        comma_separated(columns) if isinstance(columns, str) and not is_key else columns
    )
    rows = kept.shown or list(table)
    unchosen = set(MARKS) - {column.key for column in kept.columns}
    if marks := [
        c for c in table.columns if c.key in unchosen and any(row.get(c.key) for row in rows)
    ]:
        kept.columns += marks
        kept.shown = rows
    return kept


def comma_separated(names: Labels) -> list[str]:
    return [part.strip() for each in listed(names) for part in str(each).split(",")]


def _contradicts(table: Table, name: str, values: Sequence[object]) -> bool:
    """Whether the rows already use this key for something else."""
    return any(row.get(name, value) != value for row, value in zip(table, values, strict=True))
