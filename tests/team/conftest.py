"""Team mode as plain processes. Each machine is a `Program` with a home of its own."""

import psycopg
import pytest
from psycopg.rows import dict_row

from tests.program import Program
from tests.servers import Postgres, Redis, running


class Team:
    def __init__(self, folder, postgres, redis):
        self.folder, self.postgres, self.redis = folder, postgres, redis
        self.variables = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}

    def machine(self, name, **variables):
        program = Program(self.folder / name, first_use=True)
        program.environment |= self.variables | variables
        return program

    def rows(self, table):
        with psycopg.connect(self.variables["DATABASE_URL"], row_factory=dict_row) as connection:
            return connection.execute(f"SELECT * FROM curation_{table} ORDER BY id").fetchall()


@pytest.fixture(scope="session")
def postgres():
    with running(Postgres) as server:
        yield server


@pytest.fixture
def team(tmp_path, postgres):
    """Its database is empty until a machine first starts."""
    with running(Redis) as redis:
        yield Team(tmp_path, postgres, redis)
