def discover() -> None:
    raise NotImplementedError
