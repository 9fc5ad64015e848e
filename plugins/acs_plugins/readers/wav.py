"""WAV sounds, with samples from -1 to 1 whatever their number of bits."""

import io
import warnings

import numpy as np

import acs_core as acs


def read(file: acs.RecordingFile) -> acs.Recording:
    from scipy.io import wavfile

    if file.content[:8] == b"RIFF" + bytes(4):
        raise acs.AcsError("its header has no length, as when a recorder is interrupted.")
    stream = io.BytesIO(file.content)
    try:
        with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):
            rate, samples = wavfile.read(stream)
    except Exception as error:  # scipy lets through whatever a broken header happens to cause
        raise acs.AcsError(f"it is not a whole, uncompressed WAV file ({error}).") from None
    stated = int.from_bytes(file.content[4:8], "little")
    if file.content[:4] == b"RIFF" and len(file.content) < stated < 2**31 - 2**16:  # not streamed
        raise acs.AcsError("it ends sooner than its header says. Copy it again.")
    if not samples.size:
        raise acs.AcsError("it holds no sound.")
    values = samples.T.astype(np.float64)
    if samples.dtype.kind != "f":
        values = values / 2.0 ** (8 * samples.itemsize - 1) - (samples.dtype.kind == "u")
    names = ("sound",) if values.ndim == 1 else ("left", "right") if len(values) == 2 else ()
    return acs.Recording(values, names, rate=rate, sound=True)


@acs.hookimpl
def acs_readers() -> list[acs.ReaderSpec]:
    return [acs.ReaderSpec("wav", "An uncompressed sound", read, endings=(".wav", ".wave"))]
