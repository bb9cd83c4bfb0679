def build() -> None:
    raise NotImplementedError
