"""Enough of GraphQL to answer a query from dicts: aliases, arguments, variables and fragments."""

import re

_TOKEN = re.compile(r"\.\.\.|\$?\w+|[{}()\[\]:!]")


class QueryError(Exception):
    def __init__(self, kind, message):
        self.error = {"type": kind, "message": message}


def execute(query, variables, root):
    """A field that is a function is called with its arguments. One that the data lacks is an error, as on GitHub."""
    parser, errors = _Parser(query, variables), []

    def resolve(value, fields, path):
        if isinstance(value, list):
            return [resolve(each, fields, [*path, index]) for index, each in enumerate(value)]
        if value is None or fields is None:
            return value
        found = {}
        for alias, name, arguments, inner in fields:
            if alias == "...":
                kind, inner = (name, inner) if inner else parser.fragments[name]
                found |= resolve(value, inner, path) if value["__typename"] == kind else {}
                continue
            field = value[name]
            try:
                found[alias] = resolve(field(**arguments) if callable(field) else field, inner, [*path, alias])
            except QueryError as failure:
                found[alias] = None
                errors.append(failure.error | {"path": [*path, alias]})
        return found

    try:
        data = resolve(root, parser.operation, [])
    except KeyError as error:
        return {"errors": [{"message": f"Field {error} doesn't exist", "extensions": {"code": "undefinedField"}}]}
    return {"data": data} | ({"errors": errors} if errors else {})


class _Parser:
    def __init__(self, query, variables):
        self.tokens, self.variables, self.fragments = _TOKEN.findall(query)[::-1], variables, {}
        while self.tokens:
            head = []
            while self.tokens[-1] != "{":
                head.append(self.tokens.pop())
            if head[:1] == ["fragment"]:
                self.fragments[head[1]] = (head[3], self.fields())
            else:
                self.operation = self.fields()

    def take(self, token):
        return self.tokens[-1] == token and self.tokens.pop()

    def fields(self):
        if not self.take("{"):
            return None
        fields = []
        while not self.take("}"):
            alias = name = self.tokens.pop()
            if alias == "...":
                self.take("on")
            if alias == "..." or self.take(":"):
                name = self.tokens.pop()
            fields.append((alias, name, self.pairs(")") if self.take("(") else {}, self.fields()))
        return fields

    def pairs(self, end):
        pairs = {}
        while not self.take(end):
            name, _ = self.tokens.pop(), self.take(":")
            pairs[name] = self.value()
        return pairs

    def value(self):
        token = self.tokens.pop()
        if token == "[":
            return [self.value() for _ in iter(lambda: self.take("]"), "]")]
        if token == "{":
            return self.pairs("}")
        return self.variables[token[1:]] if token[0] == "$" else int(token) if token.isdigit() else token
