from tests.harness.programs import ROOT, run


def test_every_file_is_formatted_and_passes_the_static_checks() -> None:
    result = run(ROOT / "scripts/lint", check=False, timeout=3600)
    assert result.status == 0, result.text + result.stderr
