import typer

plan = typer.Typer(no_args_is_help=True)
