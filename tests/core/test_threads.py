import threading
import weakref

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


def test_a_nested_call_lets_go_of_its_items_while_the_pool_is_busy():
    class Item:
        pass

    def outer(_):
        both_started.wait()
        item = Item()
        gone = weakref.ref(item)
        parallel_map(id, [item, item])
        del item
        is_free = gone() is None
        both_started.wait()
        return is_free

    both_started = threading.Barrier(2, timeout=30)
    retint.set_threads(2)
    try:
        assert parallel_map(outer, range(2)) == [True, True]
    finally:
        retint.set_threads(None)
