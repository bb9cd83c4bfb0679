def licences() -> None:
    raise NotImplementedError
