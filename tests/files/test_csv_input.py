import pytest

from linesvc.domain.errors import InputError
from linesvc.files import csv_input as sheets


def read(tmp_path, data):
    path = tmp_path / "prüfung 检查.CSV"
    path.write_bytes(data)
    return sheets.read_rows(path, ("barcode", "verdict"), ("level",))


@pytest.mark.parametrize(
    "data",
    [
        b"barcode,verdict\n007,ok\n008,bad",
        b"\xef\xbb\xbfBarcode ; VERDICT\r\n007; ok\r\n;\r\n  \r\n008 ;bad;\r\n",
        b"Night shift, line 2\r\rverdict\tbarcode\rok\t007\rbad\t008\r",
        b'sep=,\n"barcode", "who, when", "verdict"\n"007", "a\nb", "ok" \n"008",J\xf6rg,"bad"\n',
        b'barcode,verdict\n"=""007""",ok\n="008",bad\n',
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, data):
    assert [dict(row.cells) for row in read(tmp_path, data)] == [
        {"barcode": "007", "verdict": "ok", "level": ""},
        {"barcode": "008", "verdict": "bad", "level": ""},
    ]


def test_rows_know_their_line_in_the_file(tmp_path):
    rows = read(tmp_path, b'Title\nbarcode,verdict,note\n1,ok,"a\nb"\n\n2,ok\n')
    assert [row.line for row in rows] == [3, 6]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no header row"),
        ("barcode,verdict\n1,ok".encode("utf-16"), "CSV UTF-8"),
        (b"barcode,verdict\n", "no rows"),
        (b"barcode,verdict,Verdict\n1,ok,bad", "two columns"),
        (b"barcode,verdict\n1,ok\n2\n", "line 3: column 'verdict' is empty"),
        (b"barcode,verdict\n1,2,ok\n", "line 2: more cells"),
        (b"barcode,verdict\nJ\xf6,ok\n", "line 2: column 'barcode' is not UTF-8"),
        (b'barcode,verdict,note\n1,ok,"open\n2,bad,\n', "line 2: check its quotation"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, data)


def test_a_huge_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="larger than"):
        read(tmp_path, b"x" * (sheets.MAX_MEGABYTES * 10**6 + 1))
