"""Sound in and out. Samples are float32 with full scale at ±1."""

from lowvq.audio.channels import Downmix, Route, as_block, check_finite, check_format, gain_to_full_scale, route
from lowvq.audio.files import BLOCK_SAMPLES, native_rate, open_recording, read, read_channels, write, writer
from lowvq.audio.resampling import Resampler, resampled

__all__ = [
    "BLOCK_SAMPLES", "Downmix", "Resampler", "Route", "as_block", "check_finite", "check_format", "gain_to_full_scale",
    "native_rate", "open_recording", "read", "read_channels", "resampled", "route", "write", "writer",
]  # fmt: skip
