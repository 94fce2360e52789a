"""The tokens that open the server."""

import secrets
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, or_, select

from agent_reach.contracts.token import Token, digest_of
from agent_reach.contracts.user import User
from agent_reach.store import tables
from agent_reach.store.database import Database, lock

_TOKENS = tables.tokens.c


class TokenStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def issue(
        self, user: User, lifetime_s: float | None = None, parent_id: str | None = None
    ) -> tuple[str, Token]:
        """The secret, which cannot be had again, and its record."""
        secret, token = _minted(user, lifetime_s, parent_id)
        await self._database.write(lambda connection: _put(connection, secret, token))
        return secret, token

    async def issue_first(self, user: User) -> str | None:
        """The secret, unless there is a valid token. Of several servers that start at once, one gets it."""
        secret, token = _minted(user, None, None)

        def work(connection: Connection) -> str | None:
            lock(connection, "first token")
            if connection.scalar(select(exists().where(_unexpired(), _TOKENS.parent_id.is_(None)))):
                return None
            _put(connection, secret, token)
            return secret

        return await self._database.write(work)

    async def find(self, digest: str) -> Token | None:
        return next(iter(await self._valid(_TOKENS.digest == digest)), None)

    async def find_by_start(self, start: str) -> tuple[Token, str] | None:
        """With its whole digest, which is the key that a node behind the broker signs with."""
        wanted = _TOKENS.digest.startswith(start), _TOKENS.parent_id.is_(None), _unexpired()
        query = select(_TOKENS.record, _TOKENS.digest).where(*wanted)
        row = await self._database.read(lambda connection: connection.execute(query).first())
        return (Token.model_validate_json(row.record), row.digest) if row else None

    async def issued(self, user_id: str | None = None) -> list[Token]:
        """The valid ones, less browsers' sessions."""
        return await self._valid(_TOKENS.parent_id.is_(None), *([_TOKENS.user_id == user_id] if user_id else []))

    async def revoke(self, token_id: str) -> int:
        """With the sessions that were opened with it."""
        return await self._delete(or_(_TOKENS.token_id == token_id, _TOKENS.parent_id == token_id))

    async def revoke_all(self, user_id: str) -> int:
        return await self._delete(_TOKENS.user_id == user_id)

    async def _delete(self, condition: ColumnElement[bool]) -> int:
        statement = delete(tables.tokens).where(condition)
        return await self._database.write(lambda connection: connection.execute(statement).rowcount)

    async def _valid(self, *conditions: ColumnElement[bool]) -> list[Token]:
        query = select(_TOKENS.record).where(_unexpired(), *conditions)
        records = await self._database.read(lambda connection: connection.scalars(query).all())
        return sorted(map(Token.model_validate_json, records), key=lambda token: token.created_at)


def _unexpired() -> ColumnElement[bool]:
    return or_(_TOKENS.expires_at.is_(None), _TOKENS.expires_at > datetime.now(UTC))


def _minted(user: User, lifetime_s: float | None, parent_id: str | None) -> tuple[str, Token]:
    now, secret = datetime.now(UTC), f"reach_{secrets.token_urlsafe(32)}"
    expires_at = now + timedelta(seconds=lifetime_s) if lifetime_s else None
    token = Token(token_id=secrets.token_hex(6), user=user, created_at=now, expires_at=expires_at, parent_id=parent_id)
    return secret, token


def _put(connection: Connection, secret: str, token: Token) -> None:
    ended = _TOKENS.expires_at < token.created_at, _TOKENS.parent_id.is_not(None)
    connection.execute(delete(tables.tokens).where(*ended))
    row = token.model_dump(include={"token_id", "parent_id", "expires_at"})
    row |= {"digest": digest_of(secret), "user_id": token.user.id, "record": token.model_dump_json()}
    connection.execute(insert(tables.tokens).values(row))
