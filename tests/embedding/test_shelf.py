from agent_reach.embedding.shelf import Shelf


def test_the_oldest_values_make_room(tmp_path):
    shelf = Shelf(tmp_path / "new" / "shelf", capacity=2)
    for key in (b"a", b"b", b"c"):
        shelf.put({key: key.upper()})
    assert shelf.get([b"a", b"b", b"c"]) == {b"b": b"B", b"c": b"C"}


def test_a_damaged_file_counts_as_empty_and_is_reported(tmp_path, caplog):
    shelf = Shelf(tmp_path / "shelf", capacity=2)
    shelf.path.write_text("not a database, by a long way")
    shelf.put({b"a": b"A"})
    assert shelf.get([b"a"]) == {}
    assert str(shelf.path) in caplog.text
