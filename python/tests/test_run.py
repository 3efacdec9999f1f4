import array
import ctypes
import struct
from pathlib import Path

import numpy as np
import pytest
import wavesmith

EXAMPLES = Path(__file__).parents[2] / "examples"
SAXPY = EXAMPLES / "saxpy-gfx1100.s"


def test_saxpy():
    x, y = np.arange(1000, dtype=np.float32), np.ones(1000, np.float32)
    wavesmith.run(SAXPY, [x, y, 2.5, 1000], grid=1024, workgroup=256)
    assert (y == 2.5 * x + 1).all()


def test_gemm_before_and_after_recovering_its_source():
    a, b = np.random.default_rng(1).standard_normal((2, 64, 96)).astype(np.float16)
    built = wavesmith.Binary.from_bytes(wavesmith.assemble((EXAMPLES / "gemm-gfx942.s").read_text()))[0]
    for kernel in built, built.disassemble(source=True):
        c = np.zeros((64, 64), np.float32)
        wavesmith.run(kernel, [a, b, c, 64, 96], grid=(128, 2), workgroup=64)
        np.testing.assert_allclose(c, a.astype(np.float64) @ b.T, atol=1e-4)


def test_any_buffer_and_its_address():
    x, y = array.array("f", [1, 2]), bytearray(struct.pack("3f", 10, 20, 30))
    arguments = [x, wavesmith.buffer_address(0) + 4, ctypes.c_float(3), np.uint32(2)]
    report = wavesmith.run(SAXPY, arguments, grid=256, workgroup=256, buffers=[y])
    assert struct.unpack("3f", y) == (10, 23, 36)
    assert report.instructions > 0


def test_an_error_is_raised_with_its_line():
    x = np.zeros(3, np.float32)
    with pytest.raises(wavesmith.RunError, match="saxpy-gfx1100") as caught:
        wavesmith.run(SAXPY, [x, x, 1.0, 4], grid=256, workgroup=256)
    finding = caught.value.report.findings[0]
    assert "global_load_b32" in SAXPY.read_text().splitlines()[finding.place.line - 1]
    assert (finding.workgroup, finding.wave, finding.lane) == ((0, 0, 0), 0, 3)


def test_arguments_that_would_be_misread_are_refused():
    x, frozen = np.ones(4, np.float32), np.frombuffer(bytes(16), np.float32)
    wavesmith.run(SAXPY, [frozen, x, 1.0, 4], grid=256, workgroup=256)
    for arguments, error, words in [
        ([x, frozen, 1.0, 4], wavesmith.Error, "argument 1, which is read-only"),
        ([x[::2], x, 1.0, 2], ValueError, "argument 0 is not contiguous"),
        ([x.astype(">f4"), x, 1.0, 2], ValueError, "little-endian"),
        ([[1.0], x, 1.0, 1], TypeError, "argument 0 must be a buffer"),
        ([x, x, 1.0, 1 << 32], wavesmith.Error, "argument 3 is 4294967296"),
        ([x, x, np.float64(1), 4], wavesmith.Error, "argument 2"),
    ]:
        with pytest.raises(error, match=words):
            wavesmith.run(SAXPY, arguments, grid=256, workgroup=256)


def test_progress_can_stop_a_run():
    def stop(done, total):
        raise InterruptedError(total)

    with pytest.raises(InterruptedError, match="4"):
        wavesmith.run(SAXPY, [None, None, 1.0, 0], grid=1024, workgroup=256, progress=stop)


def test_matrix_layouts():
    a, _, _, d = wavesmith.Target("gfx942").matrix_layouts("v_mfma_f32_32x32x8_f16")
    assert (a.type, a.rows, a.columns, a.at(33, 2), d.at(33, 5)) == ("f16", 32, 8, (0, 1, 6), (0, 13, 1))
