"""The `Table` type, and how each of its columns is shown."""

import sys
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from regretlab.common.messages import brief, printable, suggestion
from regretlab.errors import RegretlabError
from regretlab.tables import digits, formats

Row = dict[str, Any]


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    LATEX = "latex"


class TableColumn(NamedTuple):
    """How one key of the rows is shown in the rounded formats."""

    key: str
    heading: str | None = None  # by default the key, with spaces for underscores
    error: str | None = None  # the key of its standard error, shown as value ± error
    interval: tuple[str, str] | None = None  # the keys of its ends, shown as value [low, high]

    @property
    def error_keys(self) -> tuple[str, ...]:
        return (self.error,) if self.error else self.interval or ()

    def text(self, row: Row) -> str:
        value = row.get(self.key)
        if value is not None and self.error:
            return digits.with_error(value, row[self.error])
        if value is not None and self.interval:
            return digits.with_interval(value, *(row[end] for end in self.interval))
        return printable(digits.text(value))


class Table(list[Row]):
    """The result of an analysis: a list of dicts that prints as a table.

    JSON, CSV and `to_pandas` hold every key in full. The other formats show `columns`, rounded,
    and leave out those that are empty.

    Parameters
    ----------
    rows : iterable of dict
        One dict for each row.
    columns : iterable of str or TableColumn, optional
        The keys to show, in order. By default all are shown.
    title : str, optional
        A line that is shown with the table.
    notes : iterable of str, optional
        Remarks that are shown below it, each once.
    shown : list of dict, optional
        Rows to show in place of `rows`, in every format but JSON and CSV.

    Examples
    --------
    >>> from regretlab.tables import TableColumn, Table
    >>> rows = [{"policy": "ucb1", "mean": 173.1234, "se": 1.6321}]
    >>> table = Table(rows, ["policy", TableColumn("mean", error="se")])
    >>> table
    policy         mean
    ------  -----------
    ucb1    173.1 ± 1.6
    >>> table[0]["mean"]
    173.1234
    """

    def __init__(
        self,
        rows: Iterable[Row] = (),
        columns: Iterable[TableColumn | str] = (),
        *,
        title: str = "",
        notes: Iterable[str] = (),
        shown: list[Row] | None = None,
    ) -> None:
        super().__init__(rows)
        self.columns = [
            TableColumn(each) if isinstance(each, str) else each for each in columns or self._keys()
        ]
        self.title = title
        self.shown = shown
        self.notes = list(dict.fromkeys(notes))

    def select(self, columns: str | Sequence[str]) -> "Table":
        """Keep only some columns, so that the table fits a page.

        Parameters
        ----------
        columns : str or list of str
            Keys of the rows, in the order in which to show them. An estimate keeps its standard
            error or its interval, unless those are chosen as columns of their own.

        Returns
        -------
        Table
            A new table, with the same title and notes.

        Examples
        --------
        >>> from regretlab.tables import Table
        >>> Table([{"policy": "ucb1", "runs": 100, "mean": 173.1234}]).select(["policy", "mean"])
        policy   mean
        ------  -----
        ucb1    173.1
        """
        styles = {column.key: column for column in self.columns}
        known = list(dict.fromkeys([*self._keys(), *styles]))
        chosen: list[Any] = list(columns) if isinstance(columns, list | tuple) else [columns]
        for key in chosen or [None]:
            if key not in known:
                raise RegretlabError(f"there is no column {brief(key)}; {suggestion(key, known)}")
        kept = [styles.get(key, TableColumn(key)) for key in dict.fromkeys(chosen)]
        kept = [TableColumn(c.key) if set(c.error_keys) & set(chosen) else c for c in kept]
        keys = [key for column in kept for key in (column.key, *column.error_keys)]
        rows = ({key: row.get(key) for key in keys} for row in self)
        shown = self.shown if self.shown and set(chosen) <= styles.keys() else None
        return Table(rows, kept, title=self.title, notes=self.notes, shown=shown)

    def to_pandas(self) -> Any:
        """Convert the table to a data frame. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            Every key of the rows, at full precision.

        Examples
        --------
        >>> from regretlab.tables import Table
        >>> Table([{"policy": "ucb1", "mean": 173.1234}]).to_pandas()
          policy      mean
        0   ucb1  173.1234
        """
        return import_pandas().DataFrame(list(self))

    def render(self, format: Format | str = Format.TEXT, *, math: bool = False) -> str:
        """Return the table as a string.

        Parameters
        ----------
        format : {"text", "json", "csv", "markdown", "latex"}, default "text"
            JSON and CSV have neither the title nor the notes. LaTeX needs the booktabs package.
        math : bool, default False
            Whether LaTeX and Markdown take what lies between dollar signs as mathematics.

        Returns
        -------
        str
            The table, without a final line break.

        Examples
        --------
        >>> from regretlab.tables import Table
        >>> Table([{"policy": "ucb1", "mean": 173.1234}]).render("json")
        '[{"policy": "ucb1", "mean": 173.1234}]'
        """
        if format not in list(Format):
            raise RegretlabError(f"there is no format {format!r}; choose from {', '.join(Format)}")
        if not isinstance(math, bool):
            raise RegretlabError(f"math = {brief(math)}: it should be true or false")
        if format == Format.JSON:
            return formats.as_json(self)
        if format == Format.CSV:
            return formats.as_csv(self._keys(), self)
        return formats.ROUNDED[format](self._formatted()._replace(math=math))

    def show(self, format: Format | str = Format.TEXT, *, math: bool = False) -> None:
        """Print the table.

        Parameters
        ----------
        format : {"text", "json", "csv", "markdown", "latex"}, default "text"
            With JSON and CSV, the notes are printed to standard error.
        math : bool, default False
            Whether LaTeX and Markdown take what lies between dollar signs as mathematics.

        Returns
        -------
        None

        Examples
        --------
        >>> from regretlab.tables import Table
        >>> Table([{"policy": "ucb1", "mean": 173.1234}]).show("csv")
        policy,mean
        ucb1,173.1234
        """
        print(self.render(format, math=math))
        if format in (Format.JSON, Format.CSV):
            for note in self.notes:
                print(printable(note), file=sys.stderr)

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return formats.as_html(self._formatted())

    def _keys(self) -> list[str]:
        return list(dict.fromkeys(key for row in self for key in row))

    def _formatted(self) -> formats.Formatted:
        headings, columns = [], []
        for column in self.columns:
            cells = [column.text(row) for row in self.shown or self]
            if any(cells) or not self:
                headings.append(printable(column.heading or column.key.replace("_", " ")))
                columns.append(cells)
        return formats.Formatted(
            title=printable(self.title),
            headings=headings,
            numeric=[any(isinstance(cell, digits.Number) for cell in each) for each in columns],
            rows=list(zip(*columns, strict=True)),
            notes=[printable(note) for note in self.notes],
        )


def import_pandas() -> Any:
    try:
        import pandas
    except ImportError:
        raise RegretlabError("to_pandas needs pandas; install it with pip install pandas") from None
    return pandas
