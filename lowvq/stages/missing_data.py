"""The missing-data paper's quantiser: a codebook with variances, a mask, and four ways to search."""

from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from lowvq.kernels.bounded import Bounded, Slopes
from lowvq.kernels.compensated import Adapted, Compensated
from lowvq.kernels.language import Floats, f32, floats, ints
from lowvq.kernels.missing_data import Gaussians, MissingData, MissingDataState, Observation
from lowvq.kernels.passthrough import Nothing
from lowvq.kernels.reliability import NATS_PER_DB, GaussianMask, MaximumMask, Noise, SigmoidMask, SubtractionMask
from lowvq.kernels.vq import BANDS_AT_ONCE
from lowvq.kernels.weighted import Weighted, Weights
from lowvq.stages import Context, Stage, StageSettings, table
from lowvq.stages.vq import Codes, in_blocks, query

NO_EVIDENCE_SCORE = -4  # the background is a little likelier than any word
MASKS = {
    "maximum": MaximumMask(margin=f32(0)),
    "subtraction": SubtractionMask(excess=f32(2)),
    "gaussian": GaussianMask(margin=f32(3)),
    "sigmoid": SigmoidMask(centre=f32(6), slope=f32(1)),
}


class Settings(StageSettings, frozen=True):
    sections = ("scorer",)

    codes: Codes = 256
    method: Literal["baseline", "weighted", "compensated", "bounded"] = "bounded"
    mask: Literal["maximum", "subtraction", "gaussian", "sigmoid"] = "maximum"
    noise_span: Annotated[float, Meta(ge=0.1, le=10)] = 0.5
    weight_exponent: Annotated[float, Meta(gt=0, le=1)] = 0.5
    leak: Annotated[float, Meta(ge=0, le=1)] = 0.14

    def build(self, context: Context) -> Stage:
        bands = context.size
        if bands != len(context.centres) or bands % BANDS_AT_ONCE:
            raise ValueError(f'the missing-data scorer needs features "off" and a multiple of {BANDS_AT_ONCE} bands')
        codebook = (1, self.codes, bands)
        trained = context.trained(
            {"centroids": codebook, "variances": codebook, "emissions": (1, self.codes, context.states)}
        )
        method, method_state = self._method(in_blocks(trained["centroids"]), in_blocks(trained["variances"]))
        emissions = table([*trained["emissions"][0], np.full(context.states, NO_EVIDENCE_SCORE)], np.int8)
        warm_up = context.delay // context.hop + 1
        tables = MissingData(method, MASKS[self.mask], context.frames(self.noise_span), warm_up, emissions)
        noise = Noise(floats(2, bands), floats(bands), floats(bands), ints(), ints())
        state = MissingDataState(method_state, Observation(query(bands), noise, floats(bands), ints()), ints())
        return Stage(tables, state, context.states)

    def _method(self, mean: Floats, variance: Floats) -> tuple[Any, Any]:
        scale, bands = table(1 / np.sqrt(variance)), mean.shape[1]
        if self.method == "baseline":
            return Gaussians(mean, scale), Nothing()
        if self.method == "weighted":
            return Weighted(mean, scale, f32(self.weight_exponent)), Weights(floats(bands))
        if self.method == "bounded":
            return Bounded(mean, scale, f32(self.leak)), Slopes(floats(bands))
        spread = NATS_PER_DB**2 * variance.astype(float)
        power = np.exp(NATS_PER_DB * mean.astype(float) + spread / 2)
        adapted = Adapted(Gaussians(floats(*mean.shape), floats(*mean.shape)), Nothing(), floats(), ints())
        return Compensated(table(power), table(power**2 * np.expm1(spread)), f32(power.min())), adapted
