from ninja import Router

router = Router(tags=["flaky tests"])
