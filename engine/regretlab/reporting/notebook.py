"""How a notebook shows `Results`. To keep that instant, large results are not summarised."""

import html
from dataclasses import replace

from regretlab.common.messages import printable
from regretlab.reporting import records
from regretlab.store.stored import StoredRows
from regretlab.tables import Table

MOST_CELLS = 40
MOST_ROWS_READ = 10_000_000


def view(results: StoredRows) -> str:
    shown = replace(results, cells=results.cells[:MOST_CELLS])
    if 0 < shown.rows <= MOST_ROWS_READ:
        from regretlab.analysis.summary import final_summary

        table = final_summary(shown)
    else:
        table = records.cells(shown.cells)
    if len(results.cells) > MOST_CELLS:
        table.notes.append(f"These are the first {MOST_CELLS} cells.")
    notes = [results.incomplete, *(note for note in table.notes if note != shown.incomplete)]
    heading = html.escape(printable(repr(results)[1:-1]))
    body = Table(table, table.columns, title=table.title, notes=filter(None, notes))._repr_html_()
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><strong>{heading}</strong>{body}'
        "<p>See also <code>.summary()</code>, <code>.slope()</code>, <code>.compare()</code>, "
        "<code>.plot()</code>, <code>.report()</code> and <code>.table()</code>.</p></div>"
    )
