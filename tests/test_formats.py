import io
import struct

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from wordvane.errors import InputError
from wordvane.formats.counts import read_counts
from wordvane.formats.decimals import format_rows
from wordvane.formats.vectors import read_vectors
from wordvane.formats.writers import Part, write_vectors

WORDS, VALUES = ["孔明", "b"], np.array([[1, -0.5], [0.25, 12]], np.float32)
TEXT = "2 2\n孔明 1.000000 -0.500000 \nb 0.250000 12.000000 \n".encode()
BINARY_ROWS = ["孔明 ".encode() + struct.pack("<2f", 1, -0.5), b"b " + struct.pack("<2f", 0.25, 12)]
BINARY = b"2 2\n" + b"\n".join(BINARY_ROWS) + b"\n"


def written(parts, binary):
    file = io.BytesIO()
    write_vectors(file, parts, binary, threads=2)
    return file.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "file").write_bytes(content)
        return tmp_path / "file"

    return save


@given(st.lists(st.floats(-(2**39), 2**39, width=32) | st.floats(-2, 2, width=32), min_size=1))
@example([-0.0, -1e-9, 0.9999996, 9.9999996, 1 / 128, 3 / 128, 100])
def test_decimals_are_printfs(values):
    row = np.array([values], np.float32)
    assert bytes(format_rows(row)[0]).decode() == "".join(
        f"{value:f} " for value in row[0].tolist()
    )


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e13])
def test_values_that_do_not_fit_are_refused(value):
    with pytest.raises(ValueError, match="finite"):
        format_rows(np.array([[value]], np.float32))


@pytest.mark.parametrize(("binary", "content"), [(False, TEXT), (True, BINARY)])
def test_layout_is_the_c_tools(binary, content):
    assert written([Part(WORDS[:1], VALUES[:1]), Part(WORDS[1:], VALUES[1:])], binary) == content


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("shape", [(3, 1), (5000, 301), (2, 200_000)])
def test_what_is_written_reads_back(saved, binary, shape):
    vectors = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    words = [f"词{n}" for n in range(shape[0])]
    read_words, read = read_vectors(saved(written([Part(words, vectors)], binary)))
    assert read_words == words
    np.testing.assert_allclose(read, vectors, rtol=0, atol=0 if binary else 1e-6)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace(b" \n", b"\n").rstrip(),
        b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n"),
        TEXT.replace(b"\n", b"\r"),
        b"\n" + TEXT.replace(b" ", b"\t").replace(b"\n", b"\n\n"),
        b"2 2\n" + b"".join(BINARY_ROWS),
    ],
)
def test_other_tools_spellings_read_the_same(saved, content):
    words, vectors = read_vectors(saved(content))
    assert (words, vectors.tolist()) == (WORDS, VALUES.tolist())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "does not start with"),
        (TEXT[4:], "does not start with"),
        (b"99999999999 300\n", "too short"),
        (TEXT.replace(b"2 2", b"3 2"), "ends after 2 of its 3"),
        (TEXT.replace(b"2 2", b"1 2"), "more than the 1"),
        (BINARY[:-3], "ends after 1 of its 2"),
        (TEXT.replace(b" -0.500000", b""), "line 2: expected a word and 2 numbers"),
        (TEXT.replace(b"12.0", b"12,0"), "line 3: expected a word and 2 numbers"),
        (TEXT.replace(b"12.000000", b"nan"), "'b' is not finite"),
        (TEXT.decode().encode("gbk"), "not UTF-8"),
    ],
)
def test_damaged_vector_files_are_refused(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        read_vectors(saved(content))


@pytest.mark.parametrize("content", [TEXT, BINARY])
def test_a_word_that_the_c_tool_cut_short_loses_its_last_bytes(saved, content):
    assert read_vectors(
        saved(content.replace("孔明".encode(), "孔明".encode() * 16 + b"\xe5\xad"))
    )[0] == ["孔明" * 16, "b"]


@pytest.mark.parametrize(
    "content",
    [
        "</s> 9\n的 5\nb 3\n",
        "\ufeff的\t5\r\n\r\nb 3",
        "的\u30005\rb 3\r</s> 0",
        "\u3000 9\n的 5\n\u3000的 4\nb 3",
    ],
)
def test_vocabulary_files(saved, content):
    assert read_counts(saved(content.encode())) == {"的": 5, "b": 3}


def test_a_cut_word_in_a_vocabulary_file(saved):
    assert read_counts(saved("孔明".encode()[:-1] + b" 5")) == {"孔": 5}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a 1\nb\n", "line 2"),
        (b"a -1", "line 1"),
        (b"a 1\na 2", "twice"),
        (b"</s> 3", "no words"),
        (b"\xff 1", "UTF-8"),
    ],
)
def test_damaged_vocabulary_files_are_refused(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        read_counts(saved(content))
