import numpy as np

from sas_openml._store import Artefact, Store

ORIGINAL = Artefact({"status": "ok", "seconds": 1.5}, {"values": np.array([0.1, np.nan, -3.0])})


def is_original(found):
    return found.meta == ORIGINAL.meta and (
        {name: array.tobytes() for name, array in found.arrays.items()}
        == {"values": ORIGINAL.arrays["values"].tobytes()}
    )


def test_no_flipped_byte_and_no_cut_gives_a_wrong_result(tmp_path):
    store = Store(tmp_path)
    store.put("abc", ORIGINAL)
    assert is_original(store.get("abc"))
    whole = store.path("abc").read_bytes()
    for position, byte in enumerate(whole):
        flipped = whole[:position] + bytes([byte ^ 4]) + whole[position + 1 :]
        for content in (flipped, whole[:position]):
            store.path("abc").write_bytes(content)
            found = store.find("abc")
            assert found is None or is_original(found)


def test_a_file_under_another_key_is_not_taken_for_it(tmp_path):
    store = Store(tmp_path)
    store.put("abc", ORIGINAL)
    store.path("abc").rename(store.path("abd"))
    assert store.find("abd") is None
