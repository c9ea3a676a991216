import pytest

from framegate.gate.errors import InputError


@pytest.mark.parametrize(
    ("url", "problem"),
    [
        ("gs://bucket/run", "gs:// is not supported"),
        ("s3://key:hunter2@bucket/run", "no credentials"),
        ("s3://key:hunter2/more@bucket/run", "no credentials"),
        ("s3://bucket/run?secret=hunter2", "no credentials, query"),
        ("s3://bucket/a/../run", "dot segments"),
        ("s3://", "s3://BUCKET/PREFIX"),
    ],
)
def test_a_bad_url_is_refused_before_any_request_and_not_repeated(cli, tmp_path, url, problem):
    for command in ("generate", "lab", "--out", url), ("verify", url), ("report", url):
        status, out, errors = cli(*command)
        assert (status, problem in errors, "hunter2" in out + errors) == (
            InputError.status,
            True,
            False,
        )
    assert not list(tmp_path.iterdir())
