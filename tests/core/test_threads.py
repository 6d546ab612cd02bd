import pytest

import retint
from retint.core.progress import notice
from retint.core.threads import parallel_map, parallel_slices


def test_nested_maps_finish_in_order():
    table = parallel_map(lambda row: parallel_map(lambda column: row * column, range(9)), range(9))
    assert table == [[row * column for column in range(9)] for row in range(9)]


def test_an_error_in_any_item_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: 1 / (n - 50), range(100))


@pytest.mark.parametrize("length", [0, 1, 7, 1000])
def test_slices_cover_the_range_once(length):
    parts = parallel_slices(lambda part: range(length)[part], length)
    assert [n for part in parts for n in part] == list(range(length))


def test_helper_threads_report_to_the_callers_listener():
    events = []
    with retint.listening(events.append):
        parallel_map(notice, "abcdef")
    assert sorted(event.text for event in events) == list("abcdef")
