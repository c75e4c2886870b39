"""Turns a user's file into a checked table.

`table.load_table` takes these steps, and `frame.read_table` returns a DataFrame:

1. `cells`, with `separators`, or `workbook` splits the file into rows of cells.
2. `layout` finds the table among those rows, with the help of `headers` and `totals`.
3. `ragged` deals with rows that have more cells than the header.
4. `readings` reads each column as numbers, with `numbers` and `abbreviations`.

Then `roles` says what each column is, and `selection` which are used. `features`,
`targets` and `gap_codes` help `selection`, and `matching` reads new rows as the first
table was read. `labels` reads a column of classes, and `vocabulary` has the words by
which a column's name is judged.
"""
