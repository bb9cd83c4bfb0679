"""The embedded broker: kombu's SQL transport on a SQLite file of its own."""

from kombu.transport import sqlalchemy


class Channel(sqlalchemy.Channel):
    def delete_delivered(self) -> None:
        self.session.query(self.message_cls).filter_by(visible=False).delete(synchronize_session=False)
        self.session.commit()

    def close(self) -> None:
        super().close()
        # kombu leaves the session, and so a pooled connection, to the garbage collector.
        if self._session is not None:
            self._session.close()


class Transport(sqlalchemy.Transport):
    Channel = Channel
    # As a transport option this would be passed on to SQLAlchemy, which refuses it.
    polling_interval = 0.2
