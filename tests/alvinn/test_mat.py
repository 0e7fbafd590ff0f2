import struct
import sys
import tracemalloc
import zlib

import numpy as np
import pytest
import scipy.sparse

from bugbot.data import mat
from bugbot.data.mat import RoadSet, is_mat, read_set
from bugbot.errors import DataError


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(("name", "prefix"), mat.PREFIXES.items())
def test_each_set_is_read_with_a_row_for_each_image(variables, write, name, prefix, compressed):
    roads = read_set(write(variables | {"notes": "any text"}, do_compression=compressed), name)
    assert np.array_equal(roads.patterns, variables[f"{prefix}Patterns"].T)
    assert np.array_equal(roads.positions, variables[f"{prefix}Positions"][0])
    assert np.array_equal(roads.desired, variables[f"{prefix}Desired"].T)
    assert np.array_equal(roads.images[2], roads.patterns[2].reshape(30, 32, order="F"))
    assert np.array_equal(RoadSet.from_images(roads.images, roads.positions).patterns, roads.patterns)


def test_patterns_and_a_column_of_whole_positions_are_enough(write):
    roads = read_set(write({"Patterns": np.zeros((960, 2), "f4"), "Positions": np.array([[3], [9]], "u1")}))
    assert (roads.positions.tolist(), roads.desired) == ([3, 9], None)


def test_a_mat_file_is_known_by_its_name_or_content(variables, write, tmp_path):
    (tmp_path / "table.csv").write_text("MATLAB,b\n1,2\n")
    assert is_mat(write(variables, "ROADS.MAT")) and is_mat(write(variables).rename(tmp_path / "roads"))
    assert not is_mat(tmp_path / "table.csv") and not is_mat(tmp_path)


def with_value(value):
    def change(matrix):
        matrix[0, 6] = value
        return matrix

    return change


@pytest.mark.parametrize("name", ["CVPatterns", "CVPositions", "CVDesired"])
@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda matrix: np.vstack([matrix, matrix]), "should be"),
        (lambda matrix: np.dstack([matrix, matrix]), "should be"),
        (lambda matrix: np.zeros((0, 0)), "is 0 x 0"),
        (with_value(np.nan), "nan in column 7"),
        (with_value(np.inf), "inf in column 7"),
        (with_value(255), "255 in column 7"),
        (lambda matrix: matrix + 1j, "real numbers"),
        (lambda matrix: "text", "char"),
        (lambda matrix: {"field": matrix}, "struct"),
        (scipy.sparse.csc_matrix, "sparse"),
    ],
)
def test_a_wrong_variable_is_named(variables, write, name, change, says):
    with pytest.raises(DataError, match=rf"roads.mat: {name} .*{says}"):
        read_set(write(variables | {name: change(variables[name])}), "cv")


@pytest.mark.parametrize("name", ["Patterns", "Positions"])
def test_a_missing_variable_is_named(variables, write, name):
    del variables[name]
    with pytest.raises(DataError, match=f"no variable {name}.*CVPatterns"):
        read_set(write(variables))


def test_counts_must_agree(variables, write):
    with pytest.raises(DataError, match="Positions is 1 x 3, but should be 1 x 200"):
        read_set(write(variables | {"Positions": np.ones((1, 3))}))


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"", "not a MAT file"),
        (b"<html>Please log in</html>" * 20, "not a MAT file"),
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM" + bytes(384) + b"\x89HDF", "v7.3.*'-v7'"),
    ],
)
def test_other_kinds_of_file(tmp_path, content, says):
    (tmp_path / "roads.mat").write_bytes(content)
    with pytest.raises(DataError, match=says):
        read_set(tmp_path / "roads.mat")


@pytest.mark.parametrize("compressed", [False, True])
def test_a_file_cut_anywhere_is_refused(variables, write, compressed):
    path = write(variables, do_compression=compressed)
    whole = path.read_bytes()
    for length in [20, 127, 131, 136, 200, len(whole) // 2, len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(DataError, match="cut short"):
            read_set(path)


@pytest.mark.parametrize("compressed", [False, True])
def test_damage_to_a_variables_description_never_crashes(write, compressed):
    path = write({"Patterns": np.zeros((960, 2)), "Positions": np.ones((1, 2))}, do_compression=compressed)
    whole = path.read_bytes()
    for place in range(124, 220):
        for byte in (0, 8, 14, 127, 255):
            path.write_bytes(whole[:place] + bytes([byte]) + whole[place + 1 :])
            try:
                assert read_set(path).patterns.shape == (2, 960)
            except DataError as error:
                assert "roads.mat" in str(error)


def test_a_file_that_inflates_hugely_is_refused_in_little_memory(write):
    path, packer = write({}), zlib.compressobj(1)
    packed = b"".join(packer.compress(bytes(10**6)) for _ in range(260)) + packer.flush()
    path.write_bytes(path.read_bytes() + struct.pack("=II", 15, len(packed)) + packed)
    tracemalloc.start()
    with pytest.raises(DataError, match="too large"):
        read_set(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


@pytest.mark.parametrize(
    ("limit", "says"),
    [
        ("mat_file.MOST_BYTES", "too large"),
        ("mat_file.MOST_VARIABLES", "too large"),
        ("mat.MOST_IMAGES", "200 images"),
    ],
)
def test_limits(variables, write, monkeypatch, limit, says):
    monkeypatch.setattr(f"bugbot.data.{limit}", 8)
    with pytest.raises(DataError, match=says):
        read_set(write(variables))


def test_without_scipy_the_message_says_how_to_install_it(variables, write, monkeypatch):
    path = write(variables)
    monkeypatch.setitem(sys.modules, "scipy.io", None)
    with pytest.raises(DataError, match=r'pip install "\.\[mat\]"'):
        read_set(path)
