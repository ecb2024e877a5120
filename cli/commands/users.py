"""toolwatch users: the accounts that sign in to the dashboard."""

import sys
from typing import Annotated, Literal

import typer

from ..admin import print_table, transaction
from ..options import DatabaseUrl, DataDir

app = typer.Typer(name="users", help="Manage the accounts that sign in to the dashboard.", no_args_is_help=True)

Role = Literal["viewer", "reviewer", "admin"]


def _read_password() -> str:
    """Never from an argument, which other users of the machine can see."""
    if sys.stdin.isatty():
        return typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    return sys.stdin.readline().rstrip("\r\n").removeprefix("\N{BYTE ORDER MARK}")


@app.command()
def add(
    name: str,
    role: Annotated[Role | None, typer.Option(help="Unset, the first account is an admin and others viewers.")] = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Add an account. Its password is asked for, or read from standard input."""
    from ...core.access import accounts

    password = _read_password()
    with transaction(data_dir, database_url) as (connection, user):
        first = not accounts.any_account(connection)
        role = role or ("admin" if first else "viewer")
        name = accounts.add_account(connection, name, role, password, by=user)
    print(f"Added {name} as {role}.")
    if first:
        print("The dashboard, the API and /metrics now need a sign-in or a token. Exporters are not affected.")


@app.command("list")
def list_(data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """List the accounts."""
    from ...core.access import accounts

    with transaction(data_dir, database_url) as (connection, _):
        print_table(("name", "role", "created"), accounts.list_accounts(connection), "There are no accounts.")


@app.command("role")
def change_role(name: str, role: Role, data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Change an account's role, with effect at once."""
    from ...core.access import accounts

    with transaction(data_dir, database_url) as (connection, user):
        accounts.set_role(connection, name, role, by=user)
    print(f"{name} now has the {role} role.")


@app.command("password")
def change_password(name: str, data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Set a new password, and sign the account out everywhere."""
    from ...core.access import accounts

    password = _read_password()
    with transaction(data_dir, database_url) as (connection, user):
        accounts.set_password(connection, name, password, by=user)
    print(f"Changed the password of {name}.")


@app.command()
def remove(name: str, data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Remove an account. Its labels stay."""
    from ...core.access import accounts

    with transaction(data_dir, database_url) as (connection, user):
        accounts.remove_account(connection, name, by=user)
        last = not accounts.any_account(connection)
    print(f"Removed {name}.")
    if last:
        print("No account is left, so a dashboard on loopback is open to everyone on this machine.")
