import typer

release = typer.Typer(no_args_is_help=True)
