import ntpath
from pathlib import PureWindowsPath

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from facefold.export.names import file_name, fold, folder_name

reserved = getattr(ntpath, "isreserved", lambda name: PureWindowsPath(name).is_reserved())

AWKWARD = st.lists(
    st.sampled_from(
        ["CON", "nul", "com1", "LPT²", ".", " ", "/", "\\", "\u200d", "😀" * 60, "\udce9"]
    )
    | st.text(max_size=3),
    max_size=5,
).map("".join)


@given(AWKWARD)
@example("aux .txt")
@example("\u200d..")
def test_any_text_becomes_one_portable_name(text):
    for name in (folder_name(text), "".join(file_name(text))):
        assert 0 < len(name.encode()) <= 210
        assert not set(name) & set('<>:"/\\|?*\0\n')
        assert not name.startswith((".", " "))
        assert not name.endswith((".", " "))
        assert not reserved(name)


@pytest.mark.parametrize("name", ["Anna", "José Núñez", "山田 太郎", "O'Brien (work)", "👨‍👩‍👧"])
def test_ordinary_names_stay_as_they_are(name):
    assert folder_name(name) == name


@pytest.mark.parametrize(
    "pair", [("Anna", "aNNA"), ("É", "e\u0301"), ("\u0131", "I"), ("ab", "a\u200db")]
)
def test_names_that_some_file_system_confuses_fold_alike(pair):
    assert fold(pair[0]) == fold(pair[1]) != fold("e")
