def watch() -> None:
    raise NotImplementedError
