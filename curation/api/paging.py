from ninja import Field
from ninja.pagination import LimitOffsetPagination


class Pages(LimitOffsetPagination):
    class Input(LimitOffsetPagination.Input):
        # The database refuses an offset that does not fit in 64 bits.
        offset: int = Field(0, ge=0, le=10**12)
