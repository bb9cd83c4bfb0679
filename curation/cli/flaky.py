import typer

flaky = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Report, investigate and quarantine flaky tests.")
