from concurrent.futures import ThreadPoolExecutor

from rallyflow.study.forking import start_script, wait_for


def test_scripts_started_from_many_threads_keep_their_exit_codes(tmp_path):
    for code in (0, 3):
        (tmp_path / f"{code}.py").write_text(f"raise SystemExit({code})")
    codes = [0, 3] * 100
    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(lambda code: wait_for(start_script(str(tmp_path / f"{code}.py"))), codes)) == codes
