import shutil
import stat
from datetime import timedelta

import pytest
from sqlalchemy import update
from typer.testing import CliRunner

from tests.support.bookings import booking, erase
from tests.support.stored import assert_rollups_equal_a_recount, tables_holding
from tests.support.telemetry import Pipeline, new_trace
from toolwatch.cli.main import build_app
from toolwatch.core.db.disk import disk_use, record_size
from toolwatch.core.db.engine import open_database
from toolwatch.core.db.tables import disk_samples
from toolwatch.core.errors import UserError
from toolwatch.core.privacy.masking import Masker
from toolwatch.core.settings import Settings


def run(settings, *arguments):
    return (
        CliRunner()
        .invoke(build_app(), [*map(str, arguments), "--data-dir", str(settings.data_dir)], catch_exceptions=False)
        .output
    )


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """An embedded database that stays up, with no connection held."""
    settings = Settings(data_dir=tmp_path_factory.mktemp("my data"))
    with open_database(settings) as engine:
        yield Pipeline(engine, settings)
    shutil.rmtree(settings.data_dir)


def test_a_backup_restores_whole_except_for_what_was_erased_since(own, tmp_path):
    engine, settings, file = own.engine, own.settings, tmp_path / "monday.dump"
    shared = new_trace()
    own.send(
        *booking("quince", "ann"), *booking("quince", "ann", trace=shared), *booking("medlar", "bob", trace=shared)
    )
    own.calls()
    own.send(*booking("quince", "ann"))  # still in the queue
    mask = Masker.load(engine, settings).mask("password=hunter2")
    run(settings, "backup", file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    erase(own, conversation="ann")
    kept = own.calls()
    assert [call.conversation for call in kept] == ["bob", "bob"]
    own.send(*booking("sloe"))

    with pytest.raises(UserError, match="in use"):
        run(settings, "restore", file, "--replace")
    engine.dispose()
    with pytest.raises(UserError, match="add --replace"):
        run(settings, "restore", file)
    (cut := tmp_path / "cut.dump").write_bytes(file.read_bytes()[:-500])
    with pytest.raises(UserError, match="end of file"):
        run(settings, "restore", cut, "--replace")
    with pytest.raises(UserError, match="not a file that toolwatch backup wrote"):
        run(settings, "restore", __file__, "--replace")
    assert tables_holding(engine, "sloe")

    engine.dispose()
    run(settings, "restore", file, "--replace")
    assert own.calls() == kept
    assert tables_holding(engine, "quince") == set()
    assert Masker.load(engine, settings).mask("password=hunter2") == mask
    assert_rollups_equal_a_recount(engine)


def test_a_backup_names_a_wrong_folder(own, tmp_path):
    with pytest.raises(UserError, match="there is no database in"):
        run(Settings(data_dir=tmp_path / "mistyped"), "backup", tmp_path / "a.dump")
    with pytest.raises(UserError, match="No such file or directory"):
        run(own.settings, "backup", tmp_path / "absent" / "a.dump")


def test_disk_use_shows_growth_and_how_long_the_disk_lasts(own):
    with own.engine.begin() as connection:
        record_size(connection)
        assert disk_use(connection).bytes_per_day is None
        earlier = {"time": disk_samples.c.time - timedelta(days=2), "bytes": disk_samples.c.bytes - 6_000_000}
        connection.execute(update(disk_samples).values(earlier))
        use = disk_use(connection)
    assert use.bytes_per_day == pytest.approx(3_000_000, rel=0.05)
    assert use.days_left == use.free_bytes // use.bytes_per_day
    assert all(size > 0 for size in use.parts.values())
    assert "MB a day" in run(own.settings, "db", "size")
