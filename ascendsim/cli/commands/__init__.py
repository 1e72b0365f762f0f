"""One module for each command. Its function `command` is given to typer under the module's name, with its `CONTEXT`.

A command takes its options from `cli.options` and an operator's arguments from `cli.arguments`, and ends with
`cli.console.finish`. It raises ValueError, TypeError or OSError for bad input, which becomes one line and status 2.
Every module here is imported for every command, so slow or optional imports belong inside the function.
"""
