import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

from lowvq.recognition.batch import BATCH_BYTES, BATCH_FILES, batches, run_in_order


def test_results_keep_their_order_when_later_tasks_finish_first():
    def work(number):
        time.sleep(0.05 * (number == 0))
        return number

    with ThreadPoolExecutor(4) as pool:
        assert list(run_in_order(work, range(300), pool)) == list(range(300))


def test_tasks_are_taken_only_as_results_are():
    endless = count()
    assert list(islice(run_in_order(abs, endless, None), 5)) == [0, 1, 2, 3, 4]
    assert next(endless) < 2000


def test_small_files_share_a_batch_and_large_ones_do_not(tmp_path):
    (large := tmp_path / "large").write_bytes(bytes(BATCH_BYTES))
    paths = [large, large] + [tmp_path / "missing"] * (BATCH_FILES + 1)
    assert list(map(len, batches(paths, lambda path: path))) == [1, 1, BATCH_FILES, 1]
