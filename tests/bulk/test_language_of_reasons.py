"""A shard is marked in no language, so a run that was begun in one ends wholly in the language asked for."""

import polars as pl

from markbook.bulk.checkpoint import Checkpoint


def test_a_run_begun_in_english_is_finished_in_chinese(cli, platform, model, tmp_path, monkeypatch):
    platform.head(130).drop("score").write_parquet(tmp_path / "in.parquet")
    command = ("grade", tmp_path / "in.parquet", "-o", tmp_path / "out.parquet", "--model", model)
    put, stored = Checkpoint.put_packed, []

    def or_stop(self, stage, shard, packed):
        if stage == "marked":
            stored.append(shard)
            if len(stored) == 2:
                raise KeyboardInterrupt
        put(self, stage, shard, packed)

    monkeypatch.setattr(Checkpoint, "put_packed", or_stop)
    assert cli(*command).code
    assert cli(*command, "--language", "zh").code == 0
    assert stored == [0, 1, 1]
    table = pl.read_parquet(tmp_path / "out.parquet")
    assert table["reason"].str.ends_with("。").all() and set(table["status"]) == {None, "auto", "review"}
